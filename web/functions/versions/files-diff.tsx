import { type ReactNode, useState } from "react";
import type { FileDiff, FunctionView } from "#web/api/types.ts";
import { formatNumber, formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { Hunks, type Layout } from "./hunks.tsx";
import { type Compared, useDiff } from "./queries.ts";

const FILES_AT_ONCE = 50;
const FEW_FILES = 5;

const layouts: { value: Layout; label: string }[] = [
  { value: "split", label: t("Side by side") },
  { value: "unified", label: t("Unified") },
];

interface Props {
  fn: FunctionView;
  compared: Compared;
}

export function FilesDiff({ files, ...props }: Props & { files: FileDiff[] }): ReactNode {
  const [{ file: search = "", layout: chosen }, setFilters] = useFilters();
  const [count, setCount] = useState(FILES_AT_ONCE);
  const layout =
    layouts.find(({ value }) => value === chosen)?.value ?? (innerWidth < 900 ? "unified" : "split");
  const matching = files.filter(({ path }) => path.toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <div className="section-part stack">
      <div className="row wrap spread">
        <h3>{t("Files that differ: {count}", { count: formatNumber(files.length) })}</h3>
        <div className="row wrap">
          {(files.length > FEW_FILES || search) && (
            <Search label={t("Filter by path")} value={search} onChange={(file) => setFilters({ file })} />
          )}
          <Segments
            label={t("Layout")}
            options={layouts}
            value={layout}
            onChange={(layout) => setFilters({ layout })}
          />
        </div>
      </div>
      {matching.length === 0 ? (
        <p className="empty">{t("No file that differs has this in its path.")}</p>
      ) : (
        <div className="file-diffs">
          {matching.slice(0, count).map((file) => (
            <File key={file.path} {...props} file={file} layout={layout} />
          ))}
        </div>
      )}
      {matching.length > count && (
        <div className="row centred">
          <Button onClick={() => setCount(count + 4 * FILES_AT_ONCE)}>
            {t("Show more ({count} left)", { count: formatNumber(matching.length - count) })}
          </Button>
        </div>
      )}
    </div>
  );
}

interface FileProps extends Props {
  file: FileDiff;
  layout: Layout;
}

function File(props: FileProps): ReactNode {
  const { path, from, to, omitted } = props.file;
  const [isOpen, setOpen] = useState(omitted !== "not_asked");
  const Content = omitted === "not_asked" ? AskedLines : Lines;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="mono">{path}</span>
        {!from && <Badge tone="good">{t("File added")}</Badge>}
        {!to && <Badge tone="danger">{t("File removed")}</Badge>}
        {from && to && from.executable !== to.executable && (
          <Badge>{to.executable ? t("Now executable") : t("No longer executable")}</Badge>
        )}
        <small>{[from, to].flatMap((side) => (side ? formatSize(side.size) : [])).join(" → ")}</small>
      </summary>
      {isOpen && <Content {...props} />}
    </details>
  );
}

function AskedLines(props: FileProps): ReactNode {
  const query = useDiff(props.fn, { ...props.compared, path: props.file.path });
  return <Loaded query={query}>{({ files: [file] }) => file && <Lines {...props} file={file} />}</Loaded>;
}

function Lines({ file: { from, to, hunks, omitted }, layout }: FileProps): ReactNode {
  if (omitted === "binary") return <p>{t("It is a binary file, so it has no lines to show.")}</p>;
  if (omitted) return <p>{t("It is too large, or differs in too many lines, to be shown here.")}</p>;
  if (hunks.length === 0)
    return <p>{from && to ? t("Its content is the same.") : t("The file is empty.")}</p>;
  // One of the two columns would be blank.
  return <Hunks hunks={hunks} layout={from && to ? layout : "unified"} />;
}
