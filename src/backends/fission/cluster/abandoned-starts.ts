// Fission's executor gives up a cold start when the call that caused it leaves. The calls that queued behind that one
// then wait until their timeout, unless a new call begins another start.
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { probeRequestFor } from "#backends/fission/probe-request.ts";
import { isCandidate, isSimple } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { KeepAliveOptions } from "./keep-alive.ts";

/** A call that is merely slow costs a probe after each of these, and then no more. */
const WAITS_MS = [3000, 5000, 10_000, 20_000, 40_000];

/** A probe that leaves early would abandon its own start. */
const PROBE_TIMEOUT_MS = (functionDefaults.specializationTimeout + 10) * 1000;

/** Sends a probe, as that new call, to a function whose calls have had no answer for a while. */
export class AbandonedStarts {
  readonly #justProbed = new Set<string>();

  constructor(
    private readonly options: Pick<KeepAliveOptions, "store" | "call" | "log">,
    private readonly waitsMs = WAITS_MS,
  ) {}

  /** Dispose of the result when the call's answer has begun. */
  watch(target: ObjectKey): Disposable {
    let timer: Timer | undefined;
    const wait = (index: number): void => {
      const waitMs = this.waitsMs[index];
      if (waitMs === undefined) return;
      timer = setTimeout(() => {
        this.#probe(target).catch((err) => this.options.log.debug({ err, ...target }, "A probe failed"));
        wait(index + 1);
      }, waitMs);
    };
    wait(0);
    return { [Symbol.dispose]: () => clearTimeout(timer) };
  }

  async #probe(target: ObjectKey): Promise<void> {
    const { store, call } = this.options;
    const id = formatKey(target);
    if (this.#justProbed.has(id)) return;
    this.#justProbed.add(id);
    setTimeout(() => this.#justProbed.delete(id), this.waitsMs[0]).unref();

    const fn = await store.get(Functions, target);
    // Where it may have more pods, calls start their own, and a probe would add one.
    if (!fn || !(isSimple(fn) || isCandidate(fn)) || fn.spec.concurrency !== 1) return;
    const request = await probeRequestFor(store, fn);
    const { response } = await call(target, { ...request, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    await response.arrayBuffer();
  }
}
