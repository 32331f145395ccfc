// Arranges paths as the rows of a tree.

export interface TreeNode {
  path: string;
  name: string;
  isVendored: boolean;
  /** Only a folder has them. */
  children?: TreeNode[];
}

export interface TreeRow {
  node: TreeNode;
  level: number;
  /** Its place among its siblings, from 1, and their number. */
  position: number;
  siblings: number;
  /** Only a folder has it. */
  isExpanded?: boolean;
}

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** A folder counts as vendored if all that is in it is. */
export function treeOf(files: { path: string; vendored: boolean }[]): TreeNode[] {
  const top: TreeNode[] = [];
  const folders = new Map<string, TreeNode>();
  for (const { path, vendored } of files) {
    const names = path.split("/");
    let siblings = top;
    for (const [depth, name] of names.slice(0, -1).entries()) {
      const folderPath = names.slice(0, depth + 1).join("/");
      const folder = folders.get(folderPath) ?? { path: folderPath, name, isVendored: true };
      if (!folder.children) siblings.push(folder);
      folders.set(folderPath, folder);
      folder.isVendored &&= vendored;
      folder.children ??= [];
      siblings = folder.children;
    }
    siblings.push({ path, name: names.at(-1) ?? path, isVendored: vendored });
  }
  for (const siblings of [top, ...[...folders.values()].map(({ children }) => children)])
    siblings?.sort(inOrder);
  return top;
}

/** The owner's folders, then the owner's files, and what is vendored last. */
function inOrder(a: TreeNode, b: TreeNode): number {
  const rank = ({ isVendored, children }: TreeNode): number => 2 * Number(isVendored) + Number(!children);
  return rank(a) - rank(b) || byName(a.name, b.name);
}

export function rowsOf(nodes: TreeNode[], expands: (folder: TreeNode) => boolean, level = 1): TreeRow[] {
  return nodes.flatMap((node, index) => {
    const isExpanded = node.children && expands(node);
    const row = { node, level, position: index + 1, siblings: nodes.length, isExpanded };
    return isExpanded ? [row, ...rowsOf(node.children ?? [], expands, level + 1)] : [row];
  });
}

export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** The row to which a key takes the focus, as in the ARIA tree pattern. Typed letters find the next such name. */
export function rowAfterKey(rows: TreeRow[], at: number, key: string, typed: string): TreeRow | undefined {
  const row = rows[at];
  switch (key) {
    case "ArrowDown":
      return rows[at + 1];
    case "ArrowUp":
      return rows[at - 1];
    case "Home":
      return rows[0];
    case "End":
      return rows.at(-1);
    case "ArrowRight":
      return row?.isExpanded ? rows[at + 1] : undefined;
    case "ArrowLeft":
      return rows.slice(0, at).findLast(({ level }) => level < (row?.level ?? 0));
    default: {
      // A longer prefix may still fit the present row.
      const start = at + Number(typed.length === 1);
      const matches = ({ node }: TreeRow): boolean => node.name.toLowerCase().startsWith(typed);
      return typed ? [...rows.slice(start), ...rows.slice(0, start)].find(matches) : undefined;
    }
  }
}
