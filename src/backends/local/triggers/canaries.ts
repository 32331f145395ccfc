import { Canaries, type Canary, HttpTriggers } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import type { Informer } from "#store/informer.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { parseDuration } from "#support/duration.ts";
import { type CanaryStep, nextStep, type Tally } from "./weights.ts";

/** So that no tenant can keep the store busy with a tiny duration. */
const SHORTEST_WINDOW_MS = 1000;

interface Window extends Tally {
  canary: Canary;
  endsAt: number;
}

/**
 * Moves a route's calls to a new function step by step, or back when too many fail. All progress is in the
 * trigger's weights, so a restart loses only the open window.
 */
export class CanaryManager {
  readonly #windows = new Map<string, Window>();
  readonly #loop: ReconcileLoop;

  constructor(
    private readonly context: EngineContext,
    private readonly canaries: Informer<Canary>,
  ) {
    const { signal, log } = context;
    this.#loop = new ReconcileLoop((key) => this.#reconcile(key), {
      name: "canaries",
      concurrency: 4,
      signal,
      log,
    });
    canaries.subscribe((key, { before, after }) => {
      if (isSameRollout(before, after)) return;
      this.#windows.delete(formatKey(key));
      if (after && isPending(after)) this.#openWindow(after);
      this.#loop.enqueue(key);
    });
  }

  /** Counts an answer that a function gave through a weighted trigger. */
  record(trigger: ObjectKey, functionName: string, status: number): void {
    for (const { metadata, spec } of this.canaries.inNamespace(trigger.namespace)) {
      const window = this.#windows.get(formatKey(metadata));
      if (!window || spec.trigger !== trigger.name || spec.newfunction !== functionName) continue;
      window.calls++;
      if (status >= 400) window.errors++;
    }
  }

  idle(): Promise<void> {
    return this.#loop.idle();
  }

  #openWindow(canary: Canary): void {
    const { namespace, name } = canary.metadata;
    const { duration = "" } = canary.spec;
    const lengthMs = parseDuration(duration);
    if (!lengthMs) {
      this.context.log.warn({ namespace, name, duration }, "A canary needs a duration, such as 30s or 2m");
      return;
    }
    const endsAt = Date.now() + Math.max(lengthMs, SHORTEST_WINDOW_MS);
    this.#windows.set(formatKey(canary.metadata), { canary, endsAt, calls: 0, errors: 0 });
  }

  async #reconcile(key: ObjectKey): ReturnType<Reconcile> {
    const id = formatKey(key);
    const window = this.#windows.get(id);
    if (!window) return undefined;
    if (Date.now() < window.endsAt) return { againInMs: window.endsAt - Date.now() };

    const status = await retryOnConflict(() => this.#moveWeights(window));
    if (status !== "pending") await retryOnConflict(() => this.#conclude(window.canary, status));
    // An edit in the meantime has opened a window of its own.
    if (this.#windows.get(id) === window) {
      this.#windows.delete(id);
      if (status === "pending") this.#openWindow(window.canary);
    }
    return { againInMs: 0 };
  }

  /** Waits for a trigger that is missing or has no weights, since it may be applied after its canary. */
  async #moveWeights(window: Window): Promise<CanaryStep["status"]> {
    const { store } = this.context;
    const { metadata, spec } = window.canary;
    const trigger = await store.get(HttpTriggers, { namespace: metadata.namespace, name: spec.trigger });
    if (trigger?.spec.functionref.type !== "function-weights") return "pending";

    const { functionref } = trigger.spec;
    const { weights, status } = nextStep(spec, functionref.functionweights ?? {}, window);
    functionref.functionweights = weights;
    await store.update(HttpTriggers, trigger);
    return status;
  }

  async #conclude(canary: Canary, status: CanaryStep["status"]): Promise<void> {
    const { store, log } = this.context;
    const { namespace, name } = canary.metadata;
    const current = await store.get(Canaries, { namespace, name });
    if (!current || !isSameRollout(canary, current)) return;
    await store.updateStatus(Canaries, { ...current, status: { ...current.status, status } });
    log.info({ namespace, name, status }, "A canary ended");
  }
}

function isPending({ status }: Canary): boolean {
  return (status?.status || "pending") === "pending";
}

function isSameRollout(a: Canary | undefined, b: Canary | undefined): boolean {
  if (!a || !b) return false;
  return a.metadata.uid === b.metadata.uid && isPending(a) === isPending(b) && Bun.deepEquals(a.spec, b.spec);
}
