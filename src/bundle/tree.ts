import { setImmediate } from "node:timers/promises";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { type Bundle, type BundleFile, bundleOf } from "./bundle.ts";
import type { Exclusion } from "./excludes.ts";
import { type ArchiveLimits, SizeCounter } from "./limits.ts";
import { checkPath, quoted } from "./paths.ts";

/** What a name in a directory or a zip leads to, once links are followed. */
export type TreeNode = FileNode | FolderNode | Unusable;

export interface FileNode {
  kind: "file";
  size: number;
  executable: boolean;
  /** Fails if the file has more than `size` bytes. */
  read(): Promise<Uint8Array>;
}

export interface FolderNode {
  kind: "folder";
  /** This is the same whichever link leads to the folder. */
  identity: unknown;
  names(): Promise<string[]>;
  open(name: string): Promise<TreeNode>;
}

/** An entry that fails the read unless it is excluded. */
interface Unusable {
  kind: "unusable";
  /** Completes a sentence that starts with the path. */
  reason: string;
}

export function unusable(reason: string): TreeNode {
  return { kind: "unusable", reason };
}

interface TreeRules {
  /** Starts a sentence, such as "The zip". */
  subject: string;
  isExcluded?: Exclusion;
  limits?: ArchiveLimits;
}

export class NoFiles extends Problem {}

const READS_AT_ONCE = 16;

/** Lists and measures the whole tree first, so that nothing is read from one that is refused. */
export async function bundleOfTree(root: FolderNode, rules: TreeRules): Promise<Bundle> {
  const walker = new TreeWalker(rules);
  await walker.visitFolder(root, "");
  if (walker.files.length === 0) {
    const message = coded(walker.excludedAny ? "only_excluded_files" : "no_files", {
      subject: rules.subject,
    });
    throw new NoFiles("invalid", message);
  }

  const files: BundleFile[] = [];
  for (let start = 0; start < walker.files.length; start += READS_AT_ONCE) {
    const batch = walker.files.slice(start, start + READS_AT_ONCE);
    files.push(...(await Promise.all(batch.map(([path, node]) => readFile(path, node)))));
    // This yields to the event loop, because a zip's small files are read synchronously.
    await setImmediate();
  }
  return bundleOf(files);
}

async function readFile(path: string, node: FileNode): Promise<BundleFile> {
  return { path, content: await node.read(), executable: node.executable };
}

class TreeWalker {
  readonly files: [path: string, node: FileNode][] = [];
  excludedAny = false;
  private readonly openFolders = new Set<unknown>();
  private readonly counter: SizeCounter;

  constructor(private readonly rules: TreeRules) {
    this.counter = new SizeCounter(rules.limits);
  }

  async visitFolder(folder: FolderNode, prefix: string): Promise<void> {
    this.openFolders.add(folder.identity);
    for (const name of (await folder.names()).sort()) {
      const path = prefix + name;
      const node = await folder.open(name);
      if (this.rules.isExcluded?.(node.kind === "folder" ? `${path}/` : path)) this.excludedAny = true;
      else await this.visit(node, path);
    }
    this.openFolders.delete(folder.identity);
  }

  private async visit(node: TreeNode, path: string): Promise<void> {
    checkPath(path);
    if (node.kind === "unusable") throw this.refusal(path, node.reason);
    if (node.kind === "file") {
      this.counter.addFile(path, node.size);
      this.files.push([path, node]);
      return;
    }
    if (this.openFolders.has(node.identity)) throw this.refusal(path, say("link_loop"));
    this.counter.addFolder(path);
    await this.visitFolder(node, `${path}/`);
  }

  private refusal(path: string, reason: string): Problem {
    return new Problem(
      "invalid",
      coded("files_unusable", { subject: this.rules.subject, path: quoted(path), flaw: reason }),
    );
  }
}
