import type { Outcome, Run } from "#controller/driver.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import type { ObjectKey } from "#store/store.ts";
import { pause, withDeadline } from "#support/async.ts";
import { isProblem, isTimeout, messageOf } from "#support/problem.ts";
import { outcomeOf } from "./job-outcome.ts";

interface Underway {
  name: string;
  cancel: AbortController;
  ended: Promise<void>;
  outcome?: Outcome;
}

/** The function's own timeout starts once it has loaded, which this leaves time for. */
const LOADING_MS = 5000;

/** Each job's latest run, which is one call. It is in memory alone, so a restart loses it, and says so. */
export class JobCalls {
  readonly #byOwner = new Map<string, Underway>();
  readonly #listeners: ((owner: ObjectKey) => void)[] = [];

  constructor(private readonly options: { invoker: FunctionRunner; signal: AbortSignal }) {}

  start(run: Run): void {
    const cancel = new AbortController();
    const underway: Underway = {
      name: run.key.name,
      cancel,
      ended: this.#perform(run, AbortSignal.any([cancel.signal, this.options.signal])).then((outcome) => {
        underway.outcome = outcome;
        for (const listener of this.#listeners) listener(run.owner);
      }),
    };
    this.#byOwner.set(run.owner.uid, underway);
  }

  inspect({ key, owner }: Run): Outcome | "running" | "lost" {
    const underway = this.#byOwner.get(owner.uid);
    return underway?.name === key.name ? (underway.outcome ?? "running") : "lost";
  }

  cancel({ uid }: { uid: string }): void {
    this.#byOwner.get(uid)?.cancel.abort();
    this.#byOwner.delete(uid);
  }

  onEnd(listener: (owner: ObjectKey) => void): void {
    this.#listeners.push(listener);
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#byOwner.values()].map(({ ended }) => ended));
  }

  async #perform(run: Run, cancelled: AbortSignal): Promise<Outcome> {
    const signal = withDeadline(cancelled, run.timeoutSec * 1000 + LOADING_MS);
    try {
      return await this.#call(run, signal);
    } catch (error) {
      const late = `The run did not end in ${run.timeoutSec}s. Raise timeout_sec if it needs longer.`;
      return { succeeded: false, message: isTimeout(signal.reason) ? late : messageOf(error) };
    }
  }

  async #call(run: Run, signal: AbortSignal): Promise<Outcome> {
    for (;;) {
      try {
        const answer = await this.options.invoker.call(
          { namespace: run.key.namespace, name: run.function },
          {
            method: "POST",
            path: "/",
            headers: new Headers({ "content-type": "application/json" }),
            body: Buffer.from(run.eventJson),
            trigger: { type: "job", name: run.owner.name },
            signal,
          },
        );
        signal.throwIfAborted();
        return await outcomeOf(answer);
      } catch (error) {
        // The throttle refuses before the function hears of the call, so this repeats nothing.
        if (!isProblem(error, "rate_limited")) throw error;
        await pause(1000, signal);
      }
    }
  }
}
