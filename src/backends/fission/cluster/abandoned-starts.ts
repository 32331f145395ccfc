// Fission's executor gives up a cold start when the call that caused it leaves. The calls that queued behind that one
// then wait until their timeout, unless a new call begins another start.
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { probeRequestFor } from "#backends/fission/probe-request.ts";
import { isCandidate, isSimple } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { untilAborted } from "#support/async.ts";
import type { KeepAliveOptions } from "./keep-alive.ts";

/** A call that is merely slow costs a probe after each of these, and then no more. */
const WAITS_MS = [3000, 5000, 10_000, 20_000, 40_000];

/** A probe that leaves early would abandon its own start. */
const PROBE_TIMEOUT_MS = (functionDefaults.specializationTimeout + 10) * 1000;

/** Sends a probe, as that new call, to a function whose calls have had no answer for a while. */
export class AbandonedStarts {
  readonly #justProbed = new Set<string>();
  readonly #started = new WeakMap<object, Promise<void>>();

  constructor(
    private readonly options: Pick<KeepAliveOptions, "store" | "call" | "log">,
    private readonly waitsMs = WAITS_MS,
  ) {}

  /** Dispose of the result when the call's answer has begun. */
  watch(target: ObjectKey): Disposable {
    return this.#afterEachWait(() => {
      const id = formatKey(target);
      if (this.#justProbed.has(id)) return;
      this.#justProbed.add(id);
      setTimeout(() => this.#justProbed.delete(id), this.waitsMs[0]).unref();
      void this.#probe(target);
    });
  }

  /**
   * Resolves when a probe has ended, or after the function's timeout. A probe cannot reach a call that waits for an
   * earlier revision, so where an edit is to come, probes wait for the start in the call's place.
   */
  async untilStarted(
    target: ObjectKey,
    revision: { timeoutMs: number },
    signal?: AbortSignal,
  ): Promise<void> {
    const started = this.#started.getOrInsertComputed(revision, async () => {
      if (!(await this.#probeUntilEnded(target))) this.#started.delete(revision);
    });
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, revision.timeoutMs);
    void started.then(resolve);
    if (signal) void untilAborted(signal).then(resolve);
    await promise;
    clearTimeout(timer);
    signal?.throwIfAborted();
  }

  /** Resolves as the first probe to end does. */
  async #probeUntilEnded(target: ObjectKey): Promise<boolean> {
    const ended = Promise.withResolvers<boolean>();
    const probe = (): void => void this.#probe(target).then(ended.resolve);
    using _again = this.#afterEachWait(probe);
    probe();
    return await ended.promise;
  }

  #afterEachWait(act: () => void): Disposable {
    let timer: Timer | undefined;
    const wait = (index: number): void => {
      const waitMs = this.waitsMs[index];
      if (waitMs === undefined) return;
      timer = setTimeout(() => {
        act();
        wait(index + 1);
      }, waitMs);
    };
    wait(0);
    return { [Symbol.dispose]: () => clearTimeout(timer) };
  }

  /** Resolves to false if the function needs a probe and did not answer it. */
  async #probe(target: ObjectKey): Promise<boolean> {
    const { store, call, log } = this.options;
    try {
      const fn = await store.get(Functions, target);
      // Where it may have more pods, calls start their own, and a probe would add one.
      if (!fn || !(isSimple(fn) || isCandidate(fn)) || fn.spec.concurrency !== 1) return true;
      const request = await probeRequestFor(store, fn);
      const { response } = await call(target, { ...request, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
      await response.arrayBuffer();
      return response.ok;
    } catch (err) {
      log.debug({ err, ...target }, "A probe failed");
      return false;
    }
  }
}
