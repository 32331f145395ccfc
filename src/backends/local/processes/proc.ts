// What Linux's /proc tells of a process and its descendants. Elsewhere, or once it has ended, that is nothing.
import { readdir, readFile, readlink } from "node:fs/promises";

/** The kernel reports times in hundredths of a second, whatever its own clock is. */
const TICK_MS = 10;

const read = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");
const list = (path: string): Promise<string[]> => readdir(path).catch(() => []);

/** The folders of all the processes in its sandbox, or its own where it has none. */
async function foldersOf(pid: number): Promise<string[]> {
  const [theirs, ours] = await Promise.all(
    [pid, "self"].map((it) => readlink(`/proc/${it}/ns/pid`).catch(() => "")),
  );
  if (!theirs || theirs === ours) return [`/proc/${pid}`];
  const root = `/proc/${pid}/root/proc`;
  return (await list(root)).filter((name) => /^\d/.test(name)).map((name) => `${root}/${name}`);
}

/** With that of the children that have ended. */
export async function cpuMsOf(pid: number): Promise<number> {
  const stats = await Promise.all((await foldersOf(pid)).map((folder) => read(`${folder}/stat`)));
  // The process's name comes first, and may hold anything.
  const ticks = stats.flatMap((stat) =>
    stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(11, 15),
  );
  return ticks.reduce((sum, field) => sum + Number(field), 0) * TICK_MS;
}

/** In a network of its own, a sandbox's connections are made by pasta, which runs beside bubblewrap's first process. */
async function connectorOf(pid: number): Promise<number> {
  const [theirs, ours] = await Promise.all(
    [pid, "self"].map((it) => readlink(`/proc/${it}/ns/net`).catch(() => "")),
  );
  const parentOf = async (child: number): Promise<number> =>
    Number(/^PPid:\s+(\d+)/m.exec(await read(`/proc/${child}/status`))?.[1]);
  return theirs === ours ? pid : parentOf(await parentOf(pid));
}

/** The local ports of the TCP sockets that they hold in the machine's network. */
export async function tcpPortsOf(pid: number): Promise<number[]> {
  const targets = new Set<string>();
  for (const folder of await foldersOf(await connectorOf(pid)))
    for (const name of await list(`${folder}/fd`))
      targets.add(await readlink(`${folder}/fd/${name}`).catch(() => ""));
  const tables = await Promise.all(["tcp", "tcp6"].map((name) => read(`/proc/self/net/${name}`)));
  return tables
    .flatMap((table) => table.split("\n").map((row) => row.trim().split(/\s+/)))
    .filter((fields) => targets.has(`socket:[${fields[9]}]`))
    .map(([, local = ""]) => Number.parseInt(local.slice(local.indexOf(":") + 1), 16));
}
