import { ChevronDown, ChevronRight, File as FileIcon } from "lucide-react";
import {
  type KeyboardEvent,
  memo,
  type ReactNode,
  useDeferredValue,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { t } from "#web/i18n/index.ts";
import { Breakable } from "#web/ui/breakable.tsx";
import { Search } from "#web/ui/form.tsx";
import type { EditorFile } from "./files.ts";
import { foldersAbove, rowAfterKey, rowsOf, type TreeNode, type TreeRow, treeOf } from "./tree-rows.ts";

/** With more of the owner's files than this, folders start collapsed and there is a filter. */
const FEW_FILES = 30;
/** More rows are drawn as the tree is scrolled. */
const ROWS_AT_ONCE = 200;
const TYPING_PAUSE_MS = 700;
const MOVING_KEYS = ["ArrowDown", "ArrowUp", "ArrowLeft", "ArrowRight", "Home", "End"];
const COMMANDS = new Map<string, "rename" | "remove">([
  ["F2", "rename"],
  ["Delete", "remove"],
]);

interface Props {
  files: EditorFile[];
  /** A file or a folder. */
  selected: string | undefined;
  changed?: ReadonlySet<string>;
  faulty?: string;
  onSelect(path: string, isFolder: boolean): void;
  onCommand?(command: "rename" | "remove"): void;
}

export function FileTree({ files, selected, changed, faulty, onSelect, onCommand }: Props): ReactNode {
  const [filter, setFilter] = useState("");
  const { rows, expand } = useRows(files, useDeferredValue(filter.trim().toLowerCase()), selected);
  const [focused, setFocused] = useState<string>();
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const list = useRef<HTMLDivElement>(null);
  const typedWith = useTypeAhead();
  const indexOf = (path: string | undefined): number => rows.findIndex(({ node }) => node.path === path);
  const at = [indexOf(focused), indexOf(selected)].find((index) => index >= 0) ?? 0;
  const marked = new Set([...(changed ?? [])].flatMap((path) => [path, ...foldersAbove(path)]));

  useEffect(() => {
    if (focused !== undefined) list.current?.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
  }, [focused]);

  function activate({ node, isExpanded }: TreeRow): void {
    if (node.children) expand(node.path, !isExpanded);
    onSelect(node.path, node.children !== undefined);
  }

  /** Nothing, if the key is not one of the tree's. */
  function deedOf(key: string, row: TreeRow): (() => void) | undefined {
    const { node, isExpanded } = row;
    const command = COMMANDS.get(key);
    if (key === "Enter" || key === " ") return () => activate(row);
    if (key === togglingKeyOf(row)) return () => expand(node.path, !isExpanded);
    if (command)
      return () => {
        onSelect(node.path, node.children !== undefined);
        onCommand?.(command);
      };
    if (key.length > 1 && !MOVING_KEYS.includes(key)) return undefined;
    return () => setFocused((rowAfterKey(rows, at, key, typedWith(key)) ?? row).node.path);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[at];
    const deed = row && !(event.ctrlKey || event.metaKey || event.altKey) && deedOf(event.key, row);
    if (!deed) return;
    event.preventDefault();
    deed();
  }

  return (
    <div className="file-tree">
      {(files.length > FEW_FILES || filter) && (
        <Search label={t("Filter files")} value={filter} onChange={setFilter} />
      )}
      {rows.length === 0 && filter && <p className="empty">{t("No file matches.")}</p>}
      <div
        ref={list}
        role="tree"
        aria-label={t("Files")}
        hidden={rows.length === 0}
        onKeyDown={onKeyDown}
        onClick={({ target }) => {
          const row = rows[indexOf((target as Element).closest<HTMLElement>("[data-path]")?.dataset.path)];
          if (!row) return;
          setFocused(row.node.path);
          activate(row);
        }}
        onBlur={({ currentTarget, relatedTarget }) =>
          currentTarget.contains(relatedTarget) || setFocused(undefined)
        }
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          if (scrollHeight - scrollTop < 3 * clientHeight) setLimit(Math.max(limit, at) + ROWS_AT_ONCE);
        }}
      >
        {rows.slice(0, Math.max(limit, at + 1)).map((row, index) => (
          <Row
            key={row.node.path}
            row={row}
            takesFocus={index === at}
            isSelected={row.node.path === selected}
            isChanged={!row.isExpanded && marked.has(row.node.path)}
            isFaulty={row.node.path === faulty}
          />
        ))}
      </div>
    </div>
  );
}

function togglingKeyOf({ isExpanded }: TreeRow): string | undefined {
  if (isExpanded === undefined) return undefined;
  return isExpanded ? "ArrowLeft" : "ArrowRight";
}

interface Rows {
  rows: TreeRow[];
  expand(path: string, isExpanded: boolean): void;
}

function useRows(files: EditorFile[], filter: string, selected: string | undefined): Rows {
  // Typing changes a file and no path, and must not sort thousands of them again.
  const paths = files.map(({ path, vendored }) => `${Number(vendored)}${path}`).join("\0");
  const { nodes, hasFew } = useMemo(() => {
    const all = paths ? paths.split("\0").map((it) => ({ path: it.slice(1), vendored: it[0] === "1" })) : [];
    return {
      nodes: treeOf(all.filter(({ path }) => path.toLowerCase().includes(filter))),
      hasFew: all.filter(({ vendored }) => !vendored).length <= FEW_FILES,
    };
  }, [paths, filter]);

  // What a filter finds is shown expanded, so each filter has folders' states of its own.
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  useEffect(() => {
    const above = foldersAbove(selected ?? "").map((folder) => [`\0${folder}`, true] as const);
    if (above.length > 0) setChosen((present) => new Map([...present, ...above]));
  }, [selected]);

  const rows = useMemo(() => {
    const expands = ({ path, isVendored }: TreeNode): boolean =>
      chosen.get(`${filter}\0${path}`) ?? (filter !== "" || (hasFew && !isVendored));
    return rowsOf(nodes, expands);
  }, [nodes, chosen, filter, hasFew]);
  return {
    rows,
    expand: (path, isExpanded) => setChosen(new Map(chosen).set(`${filter}\0${path}`, isExpanded)),
  };
}

/** Gives the letters that were typed in a row, this key included. */
function useTypeAhead(): (key: string) => string {
  const typed = useRef({ text: "", at: 0 });
  return (key) => {
    const { text, at } = typed.current;
    const before = Date.now() - at < TYPING_PAUSE_MS ? text : "";
    typed.current = { text: key.length === 1 ? before + key.toLowerCase() : "", at: Date.now() };
    return typed.current.text;
  };
}

interface RowProps {
  row: TreeRow;
  takesFocus: boolean;
  isSelected: boolean;
  isChanged: boolean;
  isFaulty: boolean;
}

const Row = memo(function Row({ row, takesFocus, isSelected, isChanged, isFaulty }: RowProps): ReactNode {
  const { node, level, position, siblings, isExpanded } = row;
  const FolderIcon = isExpanded ? ChevronDown : ChevronRight;
  return (
    <div
      role="treeitem"
      className={isFaulty ? "faulty" : undefined}
      style={{ paddingLeft: 6 + 12 * Math.min(level - 1, 6) }}
      tabIndex={takesFocus ? 0 : -1}
      title={node.path}
      data-path={node.path}
      aria-level={level}
      aria-posinset={position}
      aria-setsize={siblings}
      aria-expanded={isExpanded}
      ref={isSelected ? reveal : undefined}
      aria-selected={isSelected}
    >
      {node.children ? <FolderIcon /> : <FileIcon />}
      <span>
        <Breakable text={node.name} />
      </span>
      {isChanged && <i className="dot" role="img" aria-label={t("changed")} />}
    </div>
  );
});

/** Scrolls only the tree, where `scrollIntoView` would move the page too. */
function reveal(row: HTMLElement | null): void {
  const tree = row?.closest('[role="tree"]');
  if (!row || !tree) return;
  const [inner, outer] = [row.getBoundingClientRect(), tree.getBoundingClientRect()];
  if (inner.bottom < outer.top || inner.top > outer.bottom)
    tree.scrollTop += inner.top - outer.top - outer.height / 2;
}
