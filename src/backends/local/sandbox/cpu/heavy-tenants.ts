// Equal weights divide the CPU fairly, but a process that wakes still waits for a busy one's turn to end, which
// takes longer than a whole call. So while a tenant uses much of its share, it gives way to everything else at once.
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";

/** The folders of a tenant's cgroup that have the two controllers. */
export interface Account {
  version: 1 | 2;
  cpu: string;
  usage: string;
}

interface Usage {
  account: Account;
  totalMs: number;
  /** In the last period. */
  cores: number;
  activeAt: number;
  givesWay: boolean;
}

const PERIOD_MS = 100;
/** A runtime that only waits uses less. */
const LEAST_ACTIVE_CORES = 0.002;
const ACTIVE_MS = 30_000;

/** Above this many cores, a tenant gives way. One that is kept waiting for it falls below, and so is never starved. */
export function heavyAbove(activeTenants: number, cores: number): number {
  return activeTenants < 2 ? Number.POSITIVE_INFINITY : Math.min(1, cores / activeTenants) / 2;
}

export class HeavyTenants implements Disposable {
  readonly #usages = new Map<string, Usage>();
  readonly #timer = setInterval(() => this.#measure(), PERIOD_MS).unref();
  #measuredAt = performance.now();

  add(key: string, account: Account): void {
    this.#usages.set(key, { account, totalMs: 0, cores: 0, activeAt: performance.now(), givesWay: false });
  }

  givesWay(key: string): boolean {
    return this.#usages.get(key)?.givesWay ?? false;
  }

  delete(key: string): void {
    this.#usages.delete(key);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  #measure(): void {
    const now = performance.now();
    const usages = [...this.#usages.values()];
    for (const usage of usages) {
      const totalMs = usedMsOf(usage.account);
      usage.cores = (totalMs - usage.totalMs) / (now - this.#measuredAt);
      usage.totalMs = totalMs;
      if (usage.cores > LEAST_ACTIVE_CORES) usage.activeAt = now;
    }
    this.#measuredAt = now;
    const active = usages.filter(({ activeAt }) => now - activeAt < ACTIVE_MS);
    const limit = heavyAbove(active.length, availableParallelism());
    for (const usage of usages) {
      if (usage.givesWay === usage.cores > limit) continue;
      usage.givesWay = !usage.givesWay;
      // The cgroup may have been removed meanwhile.
      writeFile(...settingFor(usage), { flag: "r+" }).catch(() => {});
    }
  }
}

/** The kernel answers from memory. A cgroup that its first process has yet to make has used nothing. */
function usedMsOf({ version, usage }: Account): number {
  try {
    if (version === 1) return Number(readFileSync(join(usage, "cpuacct.usage"), "utf8")) / 1e6;
    return Number(/^usage_usec (\d+)/m.exec(readFileSync(join(usage, "cpu.stat"), "utf8"))?.[1]) / 1e3;
  } catch {
    return 0;
  }
}

/** Before Linux 5.15 there is no `cpu.idle`, and the least weight comes closest. */
function settingFor({ account: { version, cpu }, givesWay }: Usage): [file: string, value: string] {
  if (existsSync(join(cpu, "cpu.idle"))) return [join(cpu, "cpu.idle"), givesWay ? "1" : "0"];
  if (version === 1) return [join(cpu, "cpu.shares"), givesWay ? "2" : "1024"];
  return [join(cpu, "cpu.weight"), givesWay ? "1" : "100"];
}
