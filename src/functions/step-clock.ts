import type { Rollout } from "#invocation/serving.ts";

/** A longer gap between two looks is an outage or a suspension. */
const LONGEST_GAP_MS = 2000;

/**
 * Counts the time for which this process has watched each rollout's step. The wall clock would also count the time in
 * which no call could arrive, and so promote untried code after a restart.
 */
export class StepClock {
  readonly #steps = new Map<string, { version: number; step: number; ms: number; lookedAt: number }>();

  /** Returns the milliseconds so far. */
  look(id: string, { version, step }: Pick<Rollout, "version" | "step">, now: number): number {
    const last = this.#steps.get(id);
    const isSame = last?.version === version && last.step === step;
    const ms = isSame ? last.ms + Math.min(now - last.lookedAt, LONGEST_GAP_MS) : 0;
    this.#steps.set(id, { version, step, ms, lookedAt: now });
    return ms;
  }

  /** The milliseconds up to the last look. */
  read(id: string, { version, step }: Pick<Rollout, "version" | "step">): number {
    const last = this.#steps.get(id);
    return last?.version === version && last.step === step ? last.ms : 0;
  }

  forget(id: string): void {
    this.#steps.delete(id);
  }
}
