import type { Capacity } from "#invocation/capacity.ts";
import { type Candidate, chooseInstance, Responsiveness } from "#invocation/responsiveness.ts";
import { type WaitingCall, WaitQueue } from "#invocation/wait-queue.ts";

export interface PodSlotsPorts {
  capacity(): Capacity;
  addresses(): string[];
  /** The pods that count as replicas, but are left out of `addresses` because they cannot be reached. */
  unreachable: Pick<ReadonlySet<string>, "has" | "size">;
  /** The calls that have a slot or want one. */
  demand(): number;
  ping(address: string): Promise<unknown>;
  /** Asks for this many pods in all. */
  scaleTo(replicas: number): void;
}

export interface Slot {
  /** There is none if the function has no pod, and the call must wake it. */
  address?: string;
  release(): void;
}

type Pod = Candidate & { address: string };

/** A pod's processor is rationed in periods of 100 ms, so a healthy one can be silent for nearly that long. */
const PING_PATIENCE_MS = 200;

/** This replica's calls in one function's pods. It gives each call a pod with room, and asks for more pods when there is none. */
export class PodSlots {
  readonly #pods = new Map<string, Pod>();
  readonly #queue = new WaitQueue<Slot>();
  #mostNeeded = 0;

  constructor(private readonly ports: PodSlotsPorts) {}

  /** The caller must release the slot. */
  acquire(call: WaitingCall): Slot | Promise<Slot> {
    const slot = this.#queue.size === 0 ? this.#claim() : undefined;
    const acquired = slot ?? this.#queue.wait(call, this.ports.capacity().timeoutMs);
    this.#followLoad();
    return acquired;
  }

  /** Call it when the pods or the function's settings have changed. */
  serveWaiters(): void {
    this.#queue.serve(() => this.#claim());
    if (this.#queue.size > 0) this.#followLoad();
  }

  /** The most pods that this replica's calls have needed since it was last asked. */
  takeMostNeeded(): number {
    const most = this.#mostNeeded;
    this.#mostNeeded = this.#needed();
    return Math.max(most, this.#mostNeeded);
  }

  #claim(): Slot | undefined {
    const capacity = this.ports.capacity();
    const pods = this.#currentPods();
    if (pods.length === 0) return { release() {} };
    const choice = chooseInstance(pods, capacity);
    if (typeof choice === "string") {
      if (choice !== "checking") this.#queue.reason = pods.length < capacity.maxScale ? "starting" : choice;
      return undefined;
    }
    choice.calls++;
    const release = (): void => {
      choice.calls--;
      choice.responsiveness.noteActivity();
      this.serveWaiters();
    };
    return { address: choice.address, release };
  }

  #followLoad(): void {
    const needed = this.#needed();
    this.#mostNeeded = Math.max(this.#mostNeeded, needed);
    if (needed > 1) this.ports.scaleTo(needed);
  }

  /** The pods that are blocked or unreachable, and enough others for the rest of the calls. */
  #needed(): number {
    const { concurrency, maxScale } = this.ports.capacity();
    const blocked = [...this.#pods.values()].filter(
      ({ address, responsiveness }) => responsiveness.isBlocked && !this.ports.unreachable.has(address),
    );
    const calls = blocked.reduce((left, pod) => left - pod.calls, this.ports.demand());
    return Math.min(blocked.length + this.ports.unreachable.size + Math.ceil(calls / concurrency), maxScale);
  }

  #currentPods(): Pod[] {
    const addresses = this.ports.addresses();
    for (const [address, { calls }] of this.#pods)
      if (calls === 0 && !addresses.includes(address)) this.#pods.delete(address);
    return addresses.map((address) =>
      this.#pods.getOrInsertComputed(address, () => ({
        address,
        calls: 0,
        responsiveness: new Responsiveness({
          ping: () => this.ports.ping(address),
          patienceMs: PING_PATIENCE_MS,
          onChange: () => this.serveWaiters(),
        }),
      })),
    );
  }
}
