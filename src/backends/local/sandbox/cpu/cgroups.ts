import { existsSync, readlinkSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Child } from "#backends/local/sandbox/child.ts";
import type { Lack } from "#backends/local/sandbox/sandbox.ts";
import { KeyedLock, retry, waitUntil } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { SYSTEM_PATH } from "#support/mount-set.ts";
import { messageOf, systemCodeOf } from "#support/problem.ts";
import { shellWord } from "#support/quoting.ts";
import { childrenOf, type Hierarchy, removeGroup, wordsIn, writableHierarchies } from "./hierarchy.ts";
import type { CpuShares, CpuStatus } from "./shares.ts";

/** Processes and threads, for all of a tenant's functions and builds together. */
export const MOST_TASKS_OF_A_TENANT = 4096;

const SPARES = "spares";
/** Moving a process stops a thread for some milliseconds, so it waits until the first call is likely over. */
const MOVE_DELAY_MS = 50;
const MOVE_MS = 10_000;
const REMOVAL_TRIES = 100;

const REMEDY =
  "Run sless as a systemd service with Delegate=yes, or with `systemd-run --user --scope -p Delegate=yes sless up`.";

interface Group {
  /** Its path below the installation's cgroup. */
  path: string;
  members: number;
}

/**
 * Gives each tenant a cgroup of the same weight, inside one that weighs as much as the server. With cgroup v2 they
 * are threaded, which is the kind that may stand below a cgroup with processes in it. So the server stays where it is.
 */
export class Cgroups implements CpuShares {
  readonly status: CpuStatus;
  readonly #tenants = new Map<string, Group>();
  readonly #groupOf = new WeakMap<Child, Group>();
  /** The kernel changes cgroups one at a time, and waiting for that would take up the threads that read files. */
  readonly #changes = new KeyedLock();
  #made = 0;

  private constructor(
    private readonly hierarchies: Hierarchy[],
    private readonly name: string,
    private readonly log: Log,
  ) {
    const having = (controller: "cpu" | "pids"): Hierarchy | undefined =>
      hierarchies.find(({ controllers }) => controllers.includes(controller));
    this.status = { method: "cgroups", version: having("cpu")?.version ?? 2, limitsTasks: !!having("pids") };
  }

  static async open(log: Log): Promise<Cgroups | Lack> {
    const hierarchies = await writableHierarchies();
    if (!hierarchies.some(({ controllers }) => controllers.includes("cpu"))) {
      const remedy = process.platform === "linux" ? REMEDY : "Run sless on Linux.";
      return { reason: "this user has no cgroup with the cpu controller", remedy };
    }
    const name = `${namePrefix()}${process.pid}-${crypto.randomUUID().slice(0, 8)}`;
    const cgroups = new Cgroups(hierarchies, name, log);
    try {
      for (const hierarchy of hierarchies) {
        await removeStale(hierarchy.own);
        await cgroups.#makeRoot(hierarchy);
      }
      return cgroups;
    } catch (error) {
      await cgroups.close();
      return { reason: `a cgroup could not be made (${messageOf(error)})`, remedy: REMEDY };
    }
  }

  spawn(namespace: string | undefined, start: (launcher: string[]) => Child): Child {
    // A spare has a cgroup to itself, so that all that it starts can be found when it is moved.
    const group =
      namespace === undefined
        ? { path: join(SPARES, String(++this.#made)), members: 0 }
        : this.#of(namespace);
    // The process enters by itself before it runs anything. With v1, `tasks` does that without a global lock.
    const steps = this.hierarchies.flatMap((hierarchy) => {
      const folder = this.#folder(hierarchy, group);
      const entry = [hierarchy.version === 1 ? "tasks" : "cgroup.procs", "0"];
      return [
        `PATH=${SYSTEM_PATH} mkdir -p ${shellWord(folder)}`,
        ...[...settingsOf(hierarchy), entry].map(
          ([file = "", value]) => `echo ${value} >${shellWord(join(folder, file))}`,
        ),
      ];
    });
    const script = `${steps.join(" && ")} && exec "$@"`;
    const child = start(["/bin/sh", "-c", script, "sh"]);
    this.#join(child, group);
    return child;
  }

  assign(child: Child, namespace: string): void {
    const timer = setTimeout(async () => {
      try {
        await this.#move(child, namespace);
      } catch (err) {
        this.log.warn({ err, namespace }, "Ended a process that could not be moved to its tenant's cgroup");
        child.kill();
      }
    }, MOVE_DELAY_MS);
    void child.exited.then(() => clearTimeout(timer));
  }

  async close(): Promise<void> {
    await this.#changes.run("", async () => {});
    await this.#remove({ path: "", members: 0 });
  }

  async #makeRoot(hierarchy: Hierarchy): Promise<void> {
    const root = join(hierarchy.own, this.name);
    for (const folder of [root, join(root, SPARES)]) {
      await mkdir(folder);
      if (hierarchy.version === 2) await writeFile(join(folder, "cgroup.type"), "threaded");
    }
    if (hierarchy.version === 1) return;
    const enabled = hierarchy.controllers.map((name) => `+${name}`).join(" ");
    for (const folder of [hierarchy.own, root, join(root, SPARES)])
      await writeFile(join(folder, "cgroup.subtree_control"), enabled);
  }

  /** A tenant who comes back gets a new path, since the earlier one may be about to be removed. */
  #of(namespace: string): Group {
    return this.#tenants.getOrInsertComputed(namespace, () => ({
      path: `tenant-${namespace}-${++this.#made}`,
      members: 0,
    }));
  }

  #join(child: Child, group: Group): void {
    group.members++;
    this.#groupOf.set(child, group);
    void child.exited.then(() => {
      if (--group.members > 0) return;
      for (const [namespace, other] of this.#tenants) if (other === group) this.#tenants.delete(namespace);
      return this.#remove(group);
    });
  }

  /** A process may start another while it is being moved, and one that is ending stays, so this takes rounds. */
  async #move(child: Child, namespace: string): Promise<void> {
    const from = this.#groupOf.get(child);
    if (!from || !child.isAlive) return;
    const to = this.#of(namespace);
    this.#join(child, to);
    const round = async (): Promise<boolean> => {
      let moved = 0;
      for (const hierarchy of this.hierarchies)
        if (child.isAlive)
          moved += await moveAll(hierarchy, this.#folder(hierarchy, from), this.#folder(hierarchy, to));
      return moved === 0;
    };
    if (!(await waitUntil(() => this.#changes.run("", round), MOVE_MS)))
      throw new Error("It starts processes faster than they can be moved.");
  }

  /** The last processes of a sandbox end a moment after its first. */
  async #remove(group: Group): Promise<void> {
    for (const hierarchy of this.hierarchies) {
      const folder = this.#folder(hierarchy, group);
      const remove = async (): Promise<void> => {
        while (existsSync(folder)) await removeGroup(folder).catch(ignoring("ENOENT"));
      };
      await retry(
        () => this.#changes.run("", remove),
        (error, failures) => systemCodeOf(error) === "EBUSY" && failures < REMOVAL_TRIES && 20,
      ).catch((err) => this.log.warn({ err, folder }, "Could not remove a cgroup"));
    }
  }

  #folder({ own }: Hierarchy, { path }: Group): string {
    return join(own, this.name, path);
  }
}

/** Returns how many it found. */
async function moveAll(hierarchy: Hierarchy, from: string, to: string): Promise<number> {
  const ids = await wordsIn(join(from, hierarchy.version === 1 ? "cgroup.procs" : "cgroup.threads"));
  if (ids.length === 0) return 0;
  await mkdir(to, { recursive: true });
  for (const [file, value] of settingsOf(hierarchy)) await writeFile(join(to, file), value);
  for (const id of ids) await writeFile(join(to, "cgroup.procs"), id).catch(ignoring("ESRCH"));
  return ids.length;
}

function settingsOf({ version, controllers }: Hierarchy): [file: string, value: string][] {
  const settings: [string, string][] = version === 2 ? [["cgroup.type", "threaded"]] : [];
  if (controllers.includes("pids")) settings.push(["pids.max", String(MOST_TASKS_OF_A_TENANT)]);
  return settings;
}

/** A pid tells whether a server still runs only within its PID namespace, so the name has that too. */
function namePrefix(): string {
  return `sless-${readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")}-`;
}

/** Removes what servers that were killed have left. */
async function removeStale(own: string): Promise<void> {
  const prefix = namePrefix();
  for (const name of await childrenOf(own)) {
    if (!name.startsWith(prefix) || isRunning(Number.parseInt(name.slice(prefix.length), 10))) continue;
    await removeGroup(join(own, name)).catch(() => {});
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCodeOf(error) !== "ESRCH";
  }
}

function ignoring(code: string): (error: unknown) => undefined {
  return (error) => {
    if (systemCodeOf(error) !== code) throw error;
    return undefined;
  };
}
