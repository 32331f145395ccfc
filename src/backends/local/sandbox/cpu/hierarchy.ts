// The server's own cgroups, below which it may make others.
import { constants } from "node:fs";
import { access, readdir, readFile, rmdir } from "node:fs/promises";
import { join, relative } from "node:path";

export type Controller = "cpu" | "cpuacct" | "pids";

export interface Hierarchy {
  version: 1 | 2;
  /** The folder of the server's own cgroup. */
  own: string;
  controllers: Controller[];
}

const CONTROLLERS: Controller[] = ["cpu", "cpuacct", "pids"];

/** Those that have one of our controllers, and in which this user may make a cgroup. */
export async function writableHierarchies(): Promise<Hierarchy[]> {
  const [membership = "", mounts = ""] = await Promise.all(
    ["cgroup", "mountinfo"].map((name) => readFile(`/proc/self/${name}`, "utf8").catch(() => "")),
  );
  const found: Hierarchy[] = [];
  for (const { version, own, names } of ownCgroupsIn(membership, mounts)) {
    try {
      await access(own, constants.W_OK);
      const offered = version === 1 ? names : await wordsIn(join(own, "cgroup.controllers"));
      const controllers = CONTROLLERS.filter((name) => offered.includes(name));
      if (controllers.length > 0) found.push({ version, own, controllers });
    } catch {
      // It is another user's, or is mounted read-only.
    }
  }
  return found;
}

/** Joins /proc/self/cgroup with /proc/self/mountinfo. A container's mount may show only a part of a hierarchy. */
export function ownCgroupsIn(
  membership: string,
  mountinfo: string,
): { version: 1 | 2; own: string; names: string[] }[] {
  const mounts = [...mountinfo.matchAll(/^(?:\S+ ){3}(\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/gm)];
  return [...membership.matchAll(/^\d+:([^:]*):(.*)$/gm)].flatMap(([, list = "", path = ""]) => {
    const names = list.split(",");
    const version = list === "" ? 2 : 1;
    const mount = mounts.findLast(
      ([, root = "", , type, options = ""]) =>
        (version === 2 ? type === "cgroup2" : options.split(",").includes(names[0] ?? "")) &&
        !path.startsWith("/..") &&
        !root.startsWith("/..") &&
        !relative(root, path).startsWith(".."),
    );
    return mount ? [{ version, names, own: join(mount[2] ?? "", relative(mount[1] ?? "", path)) }] : [];
  });
}

export async function wordsIn(file: string): Promise<string[]> {
  return (await readFile(file, "utf8")).match(/\S+/g) ?? [];
}

export async function childrenOf(group: string): Promise<string[]> {
  const entries = await readdir(group, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Fails with EBUSY while it has a process. */
export async function removeGroup(group: string): Promise<void> {
  for (const name of await childrenOf(group)) await removeGroup(join(group, name));
  await rmdir(group);
}
