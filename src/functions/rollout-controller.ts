import type { FunctionSource } from "#invocation/function-index.ts";
import type { Rollout } from "#invocation/serving.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { progressOf, type RolloutProgress } from "./rollout-progress.ts";
import { judge, NO_CALLS } from "./rollout-verdict.ts";
import type { FunctionService } from "./service.ts";
import { StepClock } from "./step-clock.ts";

export interface RolloutControllerOptions extends Background {
  functions: FunctionService;
  index: FunctionSource;
  /** From the history, which all replicas share. */
  countsOf(key: ObjectKey): Promise<Map<number, Rollout["counts"]>>;
  /** What is known of why this version's calls fail. */
  explainErrors(key: ObjectKey, version: number): Promise<string>;
  isSuspended(namespace: string): boolean;
}

export interface Rollouts {
  /** The time that is left is by this replica's clock, so another may end the step sooner. */
  progressOf(key: ObjectKey, rollout: Rollout): Promise<RolloutProgress>;
  idle(): Promise<void>;
}

const LOOK_MS = 500;
/** A version that lost its share earlier than this has been stopped already. */
const DRAINED_LONG_AGO_MS = 86_400_000;

/**
 * Takes each rollout through its steps, and stops the versions that have lost their calls. Every replica runs it: all
 * its lasting state is on the function, and a verdict is carried out under the function's lock, once.
 */
export function controlRollouts(options: RolloutControllerOptions): Rollouts {
  const { functions, index, signal, log } = options;
  const clock = new StepClock();

  async function countsOf(key: ObjectKey, { version }: Rollout): Promise<Rollout["counts"]> {
    return (await options.countsOf(key)).get(version) ?? NO_CALLS;
  }

  async function advance(key: ObjectKey, rollout: Rollout): Promise<void> {
    const counts = await countsOf(key, rollout);
    const verdict = judge(rollout, counts, clock.look(formatKey(key), rollout, performance.now()));
    if (verdict.next === "wait") return;
    if (verdict.next === "undo" && counts.errors > 0)
      verdict.cause += `\n\n${await options.explainErrors(key, rollout.version)}`;
    await functions.advanceRollout(key, { ...rollout, counts }, verdict, signal);
  }

  const loop = new ReconcileLoop(
    async (key) => {
      const { rollout, drainsUntil = 0 } = index.get(key)?.serving ?? {};
      if (rollout?.state === "running") {
        if (!options.isSuspended(key.namespace)) await advance(key, rollout);
        return { againInMs: LOOK_MS };
      }
      clock.forget(formatKey(key));
      const leftMs = drainsUntil - Date.now();
      if (leftMs >= 0) return { againInMs: leftMs + 1 };
      if (leftMs > -DRAINED_LONG_AGO_MS) await functions.stopIdleVersions(key);
      return undefined;
    },
    { name: "rollouts", concurrency: 128, isShared: true, signal, log },
  );
  index.onChange((key) => {
    const serving = index.get(key)?.serving;
    if (serving?.rollout || serving?.drainsUntil) loop.enqueue(key);
  });
  return {
    progressOf: async (key, rollout) =>
      progressOf(rollout, {
        counts: await countsOf(key, rollout),
        stepMs: clock.read(formatKey(key), rollout),
      }),
    idle: () => loop.idle(),
  };
}
