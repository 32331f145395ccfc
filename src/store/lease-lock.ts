import { backoff, KeyedLock, type Lock, pause } from "#support/async.ts";
import { sha256Hex } from "#support/sha256.ts";
import { fenced } from "./fencing.ts";
import { LeaseClient, type LeaseOptions } from "./lease.ts";
import type { ObjectStore } from "./store.ts";

const LOCK_POLL_MS = 250;
const LEADER_POLL_MS = 2000;

/** A lock across replicas. Uncontended, it costs two requests: one makes a Lease and one removes it. */
export class LeaseLock implements Lock {
  readonly #queue = new KeyedLock();
  readonly #leases: LeaseClient;

  constructor(store: ObjectStore, options: LeaseOptions) {
    this.#leases = new LeaseClient(store, options);
  }

  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.#queue.run(key, async () => {
      await using held = await this.#leases.take(leaseNameOf(key), LOCK_POLL_MS);
      return await fenced(() => held.confirm(), work);
    });
  }

  /** A dead holder is detected only over time, so the first try fails and a later one takes the Lease. */
  tryRun<T>(key: string, work: () => Promise<T>): Promise<T | undefined> {
    return this.#queue.tryRun(key, async () => {
      await using held = await this.#leases.tryTake(leaseNameOf(key));
      return held && (await fenced(() => held.confirm(), work));
    });
  }
}

/** Readable in `kubectl get leases`, and distinct for any two keys. */
function leaseNameOf(key: string): string {
  return `lock-${key.replace(/[^a-z0-9]+/g, "-").slice(0, 120)}-${sha256Hex(key).slice(0, 16)}`;
}

interface LeadOptions extends LeaseOptions {
  /** The name of the Lease. */
  name: string;
  /** Aborts at shutdown. */
  signal: AbortSignal;
}

/** The leader's work runs until its signal aborts. */
export type LeaderWork = (leading: AbortSignal) => Promise<void>;

/**
 * Runs the work whenever this replica holds the Lease, and competes for it again after losing it. Resolves at
 * shutdown, once the work has ended and the Lease is released.
 */
export async function leadWhile(store: ObjectStore, options: LeadOptions, work: LeaderWork): Promise<void> {
  const { name, signal, log } = options;
  const leases = new LeaseClient(store, options);
  let failures = 0;
  while (!signal.aborted) {
    // Aborting this stops any watches that failed work left behind.
    const term = new AbortController();
    try {
      await using held = await leases.take(name, LEADER_POLL_MS, signal);
      log.info({ lease: name }, "Leading");
      await work(AbortSignal.any([signal, held.lost, term.signal]));
      failures = 0;
    } catch (err) {
      failures++;
      if (!signal.aborted) log.warn({ err, lease: name }, "Could not lead; will try again");
    }
    term.abort();
    await pause(backoff(failures, 1000, 30_000), signal).catch(() => {});
  }
}
