import { existsSync, readlinkSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Child } from "#backends/local/sandbox/child.ts";
import type { Lack } from "#backends/local/sandbox/sandbox.ts";
import { KeyedLock, retry, waitUntil } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { SYSTEM_PATH } from "#support/mount-set.ts";
import { ignoringSystemError, messageOf, systemCodeOf } from "#support/problem.ts";
import { shellWord } from "#support/quoting.ts";
import { HeavyTenants } from "./heavy-tenants.ts";
import {
  type Controller,
  childrenOf,
  type Hierarchy,
  removeGroup,
  wordsIn,
  writableHierarchies,
} from "./hierarchy.ts";
import type { CpuShares, CpuStatus } from "./shares.ts";

/** Processes and threads, for all of a tenant's functions and builds together. */
export const MOST_TASKS_OF_A_TENANT = 4096;

const SUBTREE = "cgroup.subtree_control";
const SPARES = "spares";
/** Moving a process stops a thread for some milliseconds, so it waits until the first call is likely over. */
const MOVE_DELAY_MS = 50;
const MOVE_MS = 10_000;
const REMOVAL_TRIES = 100;

interface Group {
  /** Its path, after the prefix that all of this server's have. */
  path: string;
  namespace?: string;
  members: number;
}

/**
 * Gives each tenant a cgroup that weighs as much as the server, and stands beside it. With cgroup v2 they are
 * threaded, which is the kind that may stand below a cgroup with processes in it. So the server stays where it is.
 */
export class Cgroups implements CpuShares {
  readonly status: CpuStatus;
  readonly #tenants = new Map<string, Group>();
  readonly #groupOf = new WeakMap<Child, Group>();
  /** The kernel changes cgroups one at a time, and waiting for that would take up the threads that read files. */
  readonly #changes = new KeyedLock();
  readonly #removals = new Set<Promise<unknown>>();
  readonly #heavy = new HeavyTenants();
  /** The controllers that were turned on for the children of the server's own cgroup. */
  readonly #enabled: { own: string; names: Controller[] }[] = [];
  #made = 0;

  private constructor(
    private readonly hierarchies: Hierarchy[],
    private readonly name: string,
    private readonly log: Log,
  ) {
    this.status = {
      method: "cgroups",
      version: this.#having("cpu")?.version ?? 2,
      limitsTasks: !!this.#having("pids"),
    };
  }

  static async open(log: Log): Promise<Cgroups | Lack> {
    const hierarchies = await writableHierarchies();
    if (!hierarchies.some(({ controllers }) => controllers.includes("cpu")))
      return { reason: "this user has no cgroup with the cpu controller", remedy: remedy() };
    const name = `${namePrefix()}${process.pid}-${crypto.randomUUID().slice(0, 8)}`;
    const cgroups = new Cgroups(hierarchies, name, log);
    try {
      for (const hierarchy of hierarchies) {
        await removeStale(hierarchy.own);
        await cgroups.#prepare(hierarchy);
      }
      return cgroups;
    } catch (error) {
      await cgroups.close();
      return { reason: `a cgroup could not be made (${messageOf(error)})`, remedy: remedy() };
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

  givesWay(namespace: string): boolean {
    return this.#heavy.givesWay(namespace);
  }

  async close(): Promise<void> {
    this.#heavy[Symbol.dispose]();
    await Promise.all([...this.#removals, this.#remove({ path: SPARES, members: 0 })]);
    for (const { own, names } of this.#enabled) {
      // Another server in the same cgroup may need them still.
      if ((await childrenOf(own)).length > 0) continue;
      await writeFile(join(own, SUBTREE), names.map((name) => `-${name}`).join(" ")).catch(() => {});
    }
  }

  async #prepare(hierarchy: Hierarchy): Promise<void> {
    const spares = this.#folder(hierarchy, { path: SPARES, members: 0 });
    await mkdir(spares);
    if (hierarchy.version === 1) return;
    await writeFile(join(spares, "cgroup.type"), "threaded");
    const before = await wordsIn(join(hierarchy.own, SUBTREE));
    this.#enabled.push({
      own: hierarchy.own,
      names: hierarchy.controllers.filter((name) => !before.includes(name)),
    });
    const enabled = hierarchy.controllers.map((name) => `+${name}`).join(" ");
    for (const folder of [hierarchy.own, spares]) await writeFile(join(folder, SUBTREE), enabled);
  }

  #having(controller: Controller): Hierarchy | undefined {
    return this.hierarchies.find(({ controllers }) => controllers.includes(controller));
  }

  /** A tenant who comes back gets a new path, since the earlier one may be about to be removed. */
  #of(namespace: string): Group {
    return this.#tenants.getOrInsertComputed(namespace, () => {
      const group = { path: `${namespace}-${++this.#made}`, members: 0, namespace };
      const cpu = this.#having("cpu");
      const usage = cpu?.version === 1 ? this.#having("cpuacct") : cpu;
      if (cpu && usage) {
        const { version } = cpu;
        this.#heavy.add(namespace, {
          version,
          cpu: this.#folder(cpu, group),
          usage: this.#folder(usage, group),
        });
      }
      return group;
    });
  }

  #join(child: Child, group: Group): void {
    group.members++;
    this.#groupOf.set(child, group);
    void child.exited.then(() => {
      if (--group.members > 0) return;
      if (group.namespace) {
        this.#tenants.delete(group.namespace);
        this.#heavy.delete(group.namespace);
      }
      const removal: Promise<unknown> = this.#remove(group).then(() => this.#removals.delete(removal));
      this.#removals.add(removal);
    });
  }

  /** A process may start another while it is being moved, and one that is ending stays, so this takes rounds. */
  async #move(child: Child, namespace: string): Promise<void> {
    const from = this.#groupOf.get(child);
    if (!from || from.namespace || !child.isAlive) return;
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
        while (existsSync(folder)) await removeGroup(folder).catch(ignoringSystemError("ENOENT"));
      };
      await retry(
        () => this.#changes.run("", remove),
        (error, failures) => systemCodeOf(error) === "EBUSY" && failures < REMOVAL_TRIES && 20,
      ).catch((err) => this.log.warn({ err, folder }, "Could not remove a cgroup"));
    }
  }

  #folder({ own }: Hierarchy, { path }: Group): string {
    return join(own, `${this.name}-${path}`);
  }
}

function remedy(): string {
  if (process.platform !== "linux") return "Run sless on Linux.";
  const service =
    "as a systemd service with Delegate=yes, or with `systemd-run --user --scope -p Delegate=yes sless up`";
  // systemd gives an ordinary user no controller of cgroup v1.
  if (existsSync("/sys/fs/cgroup/cgroup.controllers")) return `Run sless ${service}.`;
  return `Run sless as root, where /sys/fs/cgroup is writable. Or boot with cgroup v2 (systemd.unified_cgroup_hierarchy=1), and run it ${service}.`;
}

/** Returns how many it found. */
async function moveAll(hierarchy: Hierarchy, from: string, to: string): Promise<number> {
  const ids = await wordsIn(join(from, hierarchy.version === 1 ? "cgroup.procs" : "cgroup.threads"));
  if (ids.length === 0) return 0;
  await mkdir(to, { recursive: true });
  for (const [file, value] of settingsOf(hierarchy)) await writeFile(join(to, file), value);
  for (const id of ids) await writeFile(join(to, "cgroup.procs"), id).catch(ignoringSystemError("ESRCH"));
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
