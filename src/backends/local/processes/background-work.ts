// A timer, a thread or a child process can go on computing after its call, and no adapter would know. The kernel does.

import type { BackgroundWork } from "#invocation/invoker.ts";
import { say } from "#support/messages/index.ts";
import type { Instance } from "./instance.ts";
import { cpuMsOf } from "./proc.ts";
import { sourceOfOutput } from "./specialiser.ts";

interface Sample {
  at: number;
  cpuMs: number;
  /** It tells whether there has been a call since. */
  lastUsedAt: number;
}

/** A stretch of time in which an instance computed whenever it had no call. */
interface Stretch {
  durationMs: number;
  cpuMs: number;
  reportedMs: number;
}

/** The part of one core above which an instance is computing. It is low, since a busy machine gives each less. */
const BUSY_SHARE = 0.05;
/** Collecting garbage and compiling after a call take less than this. */
const FREE_CPU_MS = 300;
const REPORT_MS = 60_000;

/** Meters the instances that compute while they have no call, and stops one that does so for its function's timeout. */
export class BackgroundWatch {
  readonly #samples = new WeakMap<Instance, Sample>();
  readonly #stretches = new Map<Instance, Stretch>();
  #isSampling = false;

  constructor(
    private readonly ports: { report(work: BackgroundWork): void; stop(instance: Instance): void },
  ) {}

  async sample(instances: Iterable<Instance>): Promise<void> {
    if (this.#isSampling) return;
    this.#isSampling = true;
    for (const instance of [...instances]) {
      const { process, lastUsedAt } = instance;
      if (!process || !instance.isIdle) continue;
      const cpuMs = await cpuMsOf(process.pid);
      if (instance.isIdle && !instance.isRetired && instance.lastUsedAt === lastUsedAt)
        this.#take(instance, { at: performance.now(), cpuMs, lastUsedAt });
    }
    this.#isSampling = false;
  }

  /** Reports what is left of the instance's stretch. */
  end(instance: Instance, failure?: string): void {
    const stretch = this.#stretches.get(instance);
    this.#stretches.delete(instance);
    if (stretch && stretch.cpuMs > FREE_CPU_MS) this.#report(instance, stretch, failure);
  }

  #take(instance: Instance, sample: Sample): void {
    const before = this.#samples.get(instance);
    this.#samples.set(instance, sample);
    if (before?.lastUsedAt !== sample.lastUsedAt) return;
    const [durationMs, cpuMs] = [sample.at - before.at, sample.cpuMs - before.cpuMs];
    if (cpuMs < durationMs * BUSY_SHARE) {
      this.end(instance);
      return;
    }

    const stretch = this.#stretches.getOrInsert(instance, { durationMs: 0, cpuMs: 0, reportedMs: 0 });
    stretch.durationMs += durationMs;
    stretch.cpuMs += cpuMs;
    if (stretch.cpuMs > FREE_CPU_MS) this.#enforce(instance, stretch);
  }

  #enforce(instance: Instance, stretch: Stretch): void {
    const { timeoutMs, minProcesses, avoidsBlocked } = instance.pool.policy;
    // An always-on function is there to work between calls too.
    if (minProcesses === 0 && stretch.durationMs >= timeoutMs) {
      const failure = say("computed_without_call", { seconds: timeoutMs / 1000 });
      this.end(instance, failure);
      this.ports.stop(instance);
      return;
    }
    if (avoidsBlocked) instance.responsiveness.check();
    if (stretch.durationMs - stretch.reportedMs >= REPORT_MS) this.#report(instance, stretch);
  }

  #report({ fn }: Instance, stretch: Stretch, failure?: string): void {
    const durationMs = stretch.durationMs - stretch.reportedMs;
    stretch.reportedMs = stretch.durationMs;
    if (durationMs > 0)
      this.ports.report({ fn: sourceOfOutput(fn), workload: fn.metadata.name, durationMs, failure });
  }
}
