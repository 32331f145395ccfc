import { waitReason } from "#functions/build-wait.ts";
import type { ObjectStore } from "#store/store.ts";
import { type Lock, pause } from "#support/async.ts";
import { nextInTurn, TenantQueues } from "#support/fair-slots.ts";
import { endOf, inRole, type Job, Jobs, TENANT } from "./kinds.ts";
import type { PodsSettings } from "./settings.ts";

export interface SlotRequest {
  tenant: string;
  start(): Promise<Job>;
  /** Called at each wait, which it ends if it fails. */
  onWait(reason: string): Promise<void>;
}

const POLL_MS = 1000;

/** The shares hold across all replicas, since they are counted in Jobs. The order holds within this process. */
export class BuildSlots {
  readonly #waiting = new TenantQueues<SlotRequest>();

  constructor(
    private readonly store: ObjectStore,
    private readonly lock: Lock,
    private readonly settings: PodsSettings,
  ) {}

  get waiting(): number {
    return this.#waiting.size;
  }

  async startInTurn(request: SlotRequest, signal: AbortSignal): Promise<Job> {
    const { buildNamespace, buildsAtOnce } = this.settings;
    const startIfRoom = async (): Promise<Job | undefined> =>
      (await this.#hasSlot(request)) ? request.start() : undefined;
    let job: Job | undefined;
    this.#waiting.add(request.tenant, request);
    try {
      for (;;) {
        signal.throwIfAborted();
        // The lock is a Lease, so it is taken only when there seems to be a slot.
        if (await this.#hasSlot(request)) job = await this.lock.run(buildNamespace, startIfRoom);
        if (job) return job;
        await request.onWait(waitReason(buildsAtOnce));
        await pause(POLL_MS, signal);
      }
    } finally {
      this.#waiting.remove(request.tenant, request, { isServed: job !== undefined });
    }
  }

  async #hasSlot(request: SlotRequest): Promise<boolean> {
    if (this.#waiting.firstOf(request.tenant) !== request) return false;
    const { buildNamespace: namespace, buildsAtOnce } = this.settings;
    const { items } = await this.store.list(Jobs, { namespace, labels: inRole("build") });
    const holders = items.filter((job) => !endOf(job)).map(({ metadata }) => metadata.labels?.[TENANT]);
    return nextInTurn(this.#waiting.tenants, holders, buildsAtOnce) === request.tenant;
  }
}
