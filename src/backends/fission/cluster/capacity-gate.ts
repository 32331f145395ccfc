import type { LoadQueue } from "#backends/fission/deploy-target.ts";
import type { Capacity } from "#invocation/capacity.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { holdingSlot } from "#invocation/unless-aborted.ts";
import { WaitQueue } from "#invocation/wait-queue.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";

interface Traffic {
  calls: number;
  slots: number;
  readonly queue: WaitQueue<true>;
}

/** Holds the calls for which a function's pods have no room. Fission would pile them on one pod, or fail them. */
export class CapacityGate implements FunctionRunner {
  readonly needsWholeBody?: boolean;
  readonly loadQueue?: LoadQueue;
  readonly #traffic = new Map<string, Traffic>();

  constructor(
    private readonly router: FunctionRunner & { loadQueue?: LoadQueue },
    /** The servers cannot see each other's calls, so each takes an equal part of the room. */
    private readonly replicas: number,
  ) {
    this.needsWholeBody = router.needsWholeBody;
    this.loadQueue = router.loadQueue;
  }

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const { capacity } = call;
    if (!capacity) return this.router.call(target, call);
    const release = await this.#enter(formatKey(target), capacity, call);
    return holdingSlot(call, release, (sent) => this.router.call(target, sent));
  }

  async #enter(id: string, capacity: Capacity, call: InvokeRequest): Promise<() => void> {
    call.signal?.throwIfAborted();
    const traffic = this.#traffic.getOrInsertComputed(id, () => ({
      calls: 0,
      slots: 0,
      queue: new WaitQueue(),
    }));
    const { queue } = traffic;
    const claim = (): true | undefined => {
      if (traffic.calls >= traffic.slots) return undefined;
      traffic.calls++;
      return true;
    };
    traffic.slots = Math.max(Math.floor((capacity.concurrency * capacity.maxScale) / this.replicas), 1);
    queue.serve(claim);
    if (!claim()) {
      queue.reason = "full";
      await queue.wait(call, capacity.timeoutMs);
    }
    return () => {
      traffic.calls--;
      queue.serve(claim);
      if (traffic.calls === 0) this.#traffic.delete(id);
    };
  }
}
