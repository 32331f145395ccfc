import { type FunctionRunner, REQUEST_ID_HEADER } from "#invocation/runner.ts";
import type { ObjectKey } from "#store/store.ts";
import { retry, withDeadline } from "#support/async.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, isTimeout, messageOf } from "#support/problem.ts";
import type { Outcome, Run, TriggerDriver } from "./driver.ts";
import { outcomeOf } from "./job-outcome.ts";

interface Underway {
  name: string;
  cancel: AbortController;
  ended: Promise<void>;
  outcome?: Outcome;
}

/** The function's own timeout starts once it has loaded, which this leaves time for. */
const LOADING_MS = 5000;

/** Runs jobs as calls that this process makes. A run is in memory alone, so a restart loses it. */
export class CallDriver implements TriggerDriver {
  readonly #byOwner = new Map<string, Underway>();
  readonly #listeners: ((owner: ObjectKey) => void)[] = [];

  constructor(private readonly options: { invoker: FunctionRunner; signal: AbortSignal }) {}

  async startRun(run: Run): Promise<void> {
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

  async inspectRun({ key, owner }: Run): Promise<Outcome | "running" | "lost"> {
    const underway = this.#byOwner.get(owner.uid);
    return underway?.name === key.name ? (underway.outcome ?? "running") : "lost";
  }

  async removeRuns({ uid }: Run["owner"]): Promise<void> {
    this.#byOwner.get(uid)?.cancel.abort();
    this.#byOwner.delete(uid);
  }

  onChange(listener: (owner: ObjectKey) => void): void {
    this.#listeners.push(listener);
  }

  async stopped(): Promise<void> {
    await Promise.all([...this.#byOwner.values()].map(({ ended }) => ended));
  }

  async #perform(run: Run, cancelled: AbortSignal): Promise<Outcome> {
    const signal = withDeadline(cancelled, run.timeoutSec * 1000 + LOADING_MS);
    try {
      // The throttle refuses before the function hears of the call, so this repeats nothing.
      const delayAfter = (error: unknown): number | false => isProblem(error, "rate_limited") && 1000;
      return await retry(() => this.#call(run, signal), delayAfter, signal);
    } catch (error) {
      const late = say("run_timed_out", { seconds: run.timeoutSec });
      return { succeeded: false, message: isTimeout(signal.reason) ? late : messageOf(error) };
    }
  }

  async #call(run: Run, signal: AbortSignal): Promise<Outcome> {
    const answer = await this.options.invoker.call(
      { namespace: run.key.namespace, name: run.function },
      {
        method: "POST",
        path: "/",
        headers: new Headers({ "content-type": "application/json", [REQUEST_ID_HEADER]: run.key.name }),
        body: Buffer.from(run.eventJson),
        trigger: { type: "job", name: run.owner.name },
        signal,
      },
    );
    signal.throwIfAborted();
    return outcomeOf(answer);
  }
}
