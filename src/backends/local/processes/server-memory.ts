// A server may have many processes, and the kernel's limit is for each alone. A pod's is for their sum.
import { readdir, readFile } from "node:fs/promises";
import { MB } from "#support/bodies.ts";

const POLL_MS = 500;

/** The kernel's limit also counts what is reserved and never used, so for a server it only stops a sudden spike. */
export function ceilingFor(limitBytes: number): number {
  return 2 * limitBytes + 512 * MB;
}

/** Calls `onExcess` when the launcher and all that it has started use more than this together. */
export function watchServerMemory(
  { pid, isSandboxed, ended }: { pid: number; isSandboxed: boolean; ended: Promise<unknown> },
  limitBytes: number,
  onExcess: () => void,
): void {
  const timer = setInterval(async () => {
    const folders = await (isSandboxed ? sandboxFolders(pid) : familyFolders(pid));
    // The quick figure counts twice what forked workers share, so the slow one decides.
    if ((await sumOf(folders, "status", "RssAnon")) <= limitBytes) return;
    if ((await sumOf(folders, "smaps_rollup", "Pss_Anon")) > limitBytes) onExcess();
  }, POLL_MS).unref();
  void ended.then(() => clearInterval(timer));
}

/** The sandbox's own /proc lists its processes and no others. */
async function sandboxFolders(pid: number): Promise<string[]> {
  const root = `/proc/${pid}/root/proc`;
  const names = await readdir(root).catch(() => []);
  return names.filter((name) => /^\d/.test(name)).map((name) => `${root}/${name}`);
}

async function familyFolders(pid: number): Promise<string[]> {
  const children = (await textOf(`/proc/${pid}/task/${pid}/children`)).match(/\d+/g) ?? [];
  return [`/proc/${pid}`, ...(await Promise.all(children.map(Number).map(familyFolders))).flat()];
}

async function sumOf(folders: string[], file: string, field: string): Promise<number> {
  const pattern = new RegExp(`^${field}:\\s+(\\d+)`, "m");
  const texts = await Promise.all(folders.map((folder) => textOf(`${folder}/${file}`)));
  return texts.reduce((sum, text) => sum + Number(pattern.exec(text)?.[1] ?? 0) * 1024, 0);
}

function textOf(path: string): Promise<string> {
  return readFile(path, "utf8").catch(() => "");
}
