// Fission's idle reaper sees a call as over once its answer has begun, and would end a pod under an open stream
// or WebSocket. The fetcher's `/wsevent/start` is no help: from 1.23 it needs a key that the function lacks.
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import { type FissionFunction, Functions } from "#backends/fission/objects/kinds.ts";
import { probeRequestFor } from "#backends/fission/probe-request.ts";
import type { InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { isSimple } from "#store/labels.ts";
import { Pods } from "#store/pods.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { pause } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Signer } from "./signing.ts";

export interface KeepAliveOptions extends Background {
  store: ObjectStore;
  executor: Endpoint;
  signer?: Signer;
  /** Calls a function, past the history and the limits. */
  call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult>;
}

/** Most streams have ended by then, and cost nothing here. */
const FIRST_MS = 1000;
const LONGEST_MS = 30_000;
const TOUCHES_PER_IDLE_PERIOD = 5;
const TIMEOUT_MS = 3000;
/** Before 1.26 a call goes to any pod, so each gets several chances. */
const PROBES_PER_POD = 3;

/** Keeps a function's pooled pods marked as in use while this replica has a stream or a socket open to it. */
export class KeepAlive {
  readonly #open = new Map<string, { count: number }>();

  constructor(private readonly options: KeepAliveOptions) {}

  hold(target: ObjectKey, until: Promise<unknown>): void {
    const open = this.#open.getOrInsertComputed(formatKey(target), () => {
      const created = { count: 0 };
      void this.#touchWhileOpen(target, created);
      return created;
    });
    open.count++;
    void until.then(() => open.count--);
  }

  async #touchWhileOpen(target: ObjectKey, open: { count: number }): Promise<void> {
    const { store, signal, log } = this.options;
    let waitMs = FIRST_MS;
    for (;;) {
      await pause(waitMs, signal).catch(() => {});
      if (open.count === 0 || signal.aborted) break;
      try {
        const fn = await store.get(Functions, target);
        const idleMs = (fn?.spec.idletimeout || functionDefaults.idleTimeout) * 1000;
        waitMs = Math.min(Math.max(idleMs / TOUCHES_PER_IDLE_PERIOD, FIRST_MS), LONGEST_MS);
        if (fn) await this.#touch(fn);
      } catch (err) {
        log.warn({ err, ...target }, "Could not keep the pods of a function with an open stream");
      }
    }
    this.#open.delete(formatKey(target));
  }

  async #touch(fn: FissionFunction): Promise<void> {
    const { namespace, name } = fn.metadata;
    const labels = { functionName: name, executorType: "poolmgr" };
    const { items } = await this.options.store.list(Pods, { namespace, labels });
    const addresses = items.flatMap(
      ({ metadata, status }) => (!metadata.deletionTimestamp && status?.podIP) || [],
    );
    if (addresses.length === 0 || (await this.#tap(fn, addresses).catch(() => false))) return;
    if (isSimple(fn)) await this.#probe(fn, addresses.length * PROBES_PER_POD);
  }

  /** The executor knows pooled pods by address from 1.26. Earlier ones answer 404. */
  async #tap({ metadata: { namespace, name } }: FissionFunction, addresses: string[]): Promise<boolean> {
    const { executor, signer } = this.options;
    const taps = addresses.map((address) => ({
      FnMetadata: { namespace, name },
      FnExecutorType: "poolmgr",
      ServiceURL: `http://${address}:8888`,
    }));
    const request = { method: "POST", path: "/v2/tapServices", body: Buffer.from(JSON.stringify(taps)) };
    const headers = signer?.headersFor({ ...request, bodySha256: sha256Hex(request.body) });
    const response = await executor.fetch({ ...request, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    await response.arrayBuffer();
    return response.ok;
  }

  /** A probe counts as a call for the reaper, and never reaches the handler. */
  async #probe(fn: FissionFunction, count: number): Promise<void> {
    const { store, call } = this.options;
    const request = await probeRequestFor(store, fn);
    const probe = async (): Promise<void> => {
      const [headers, signal] = [new Map(request.headers), AbortSignal.timeout(TIMEOUT_MS)];
      const { response } = await call(fn.metadata, { ...request, headers, signal });
      await response.arrayBuffer();
    };
    await Promise.all(Array.from({ length: count }, probe));
  }
}
