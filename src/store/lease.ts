import { backoff, pause } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { type Lease, Leases } from "./core-kinds.ts";
import type { ObjectStore } from "./store.ts";

export interface LeaseOptions {
  /** The server's own namespace. */
  namespace: string;
  /** Names this replica to whoever reads a Lease. It need not be unique. */
  identity: string;
  /** How long a holder may go without renewing before it counts as dead. The default is 15. */
  durationSeconds?: number;
  log: Log;
}

const DURATION_SECONDS = 15;
const OBSERVATION_TTL_MS = 86_400_000;

/** Takes Leases for one replica. */
export class LeaseClient {
  /** When each other holder's Lease last changed, by our clock, because theirs may be wrong. */
  readonly #observed = new Map<string, { version?: string; since: number }>();

  constructor(
    private readonly store: ObjectStore,
    private readonly options: LeaseOptions,
  ) {}

  /** Waits for the Lease, asking at least every `longestPauseMs`. */
  async take(name: string, longestPauseMs: number, signal?: AbortSignal): Promise<HeldLease> {
    for (let attempt = 1; ; attempt++) {
      const held = await this.tryTake(name);
      if (held) return held;
      await pause(backoff(attempt, 20, longestPauseMs) * (0.5 + Math.random() / 2), signal);
    }
  }

  /** Returns undefined if the Lease has a holder that is not known to be dead. */
  async tryTake(name: string): Promise<HeldLease | undefined> {
    const { namespace, identity, durationSeconds = DURATION_SECONDS, log } = this.options;
    const key = { namespace, name };
    // A Lease is usually free, so it is read first only if it was last seen held.
    const current = this.#observed.has(name) ? await this.store.get(Leases, key) : undefined;
    if (current && !this.#isAbandoned(current)) return undefined;

    const spec = {
      holderIdentity: `${identity}_${crypto.randomUUID()}`,
      leaseDurationSeconds: durationSeconds,
      renewTime: microTime(),
    };
    try {
      const lease = await (current
        ? this.store.update(Leases, { ...current, spec })
        : this.store.create(Leases, { metadata: key, spec }));
      this.#observed.delete(name);
      return new HeldLease(this.store, lease, log);
    } catch (error) {
      if (!isProblem(error, "already_exists", "conflict", "not_found")) throw error;
      const winner = await this.store.get(Leases, key);
      if (winner) this.#observe(winner);
      return undefined;
    }
  }

  #isAbandoned(lease: Lease): boolean {
    const unchangedForMs = performance.now() - this.#observe(lease);
    return !lease.spec.holderIdentity || unchangedForMs >= durationMsOf(lease);
  }

  /** Returns the time at which this version was first seen. */
  #observe({ metadata: { name, resourceVersion: version } }: Lease): number {
    const known = this.#observed.get(name);
    if (known && known.version === version) return known.since;
    const now = performance.now();
    for (const [other, { since }] of this.#observed) {
      if (now - since > OBSERVATION_TTL_MS) this.#observed.delete(other);
    }
    this.#observed.set(name, { version, since: now });
    return now;
  }
}

/** A Lease that is renewed until it is disposed of, and then removed. */
export class HeldLease implements AsyncDisposable {
  readonly #lost = new AbortController();
  readonly #released = new AbortController();
  readonly #renewing: Promise<void>;
  #renewedAt = performance.now();
  /** Whether the next renewal succeeds. It stays false once the Lease is another's. */
  #nextRenewal = Promise.withResolvers<boolean>();

  constructor(
    private readonly store: ObjectStore,
    private lease: Lease,
    private readonly log: Log,
  ) {
    this.#renewing = this.#keepRenewing();
  }

  /** Aborts when renewals have failed for so long that another replica may soon take over, or one has. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Resolves at once while no other replica may take the Lease, and otherwise only if it can still be renewed. */
  async confirm(): Promise<void> {
    if (performance.now() - this.#renewedAt < safeMsOf(this.lease)) return;
    if (!(await this.#nextRenewal.promise)) throw new Problem("unavailable", coded("lock_lost"));
  }

  /** This never throws, because a Lease that is left behind expires. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#released.abort();
    await this.#renewing;
    try {
      await this.#ifStillOurs(({ metadata }) =>
        this.store.delete(Leases, metadata, { uid: metadata.uid, resourceVersion: metadata.resourceVersion }),
      );
    } catch (err) {
      this.log.warn({ err, lease: this.lease.metadata.name }, "Could not give up a Lease");
    }
  }

  async #keepRenewing(): Promise<void> {
    const durationMs = durationMsOf(this.lease);
    const released = this.#released.signal;
    const watchdog = setTimeout(() => this.#lose(), safeMsOf(this.lease));
    while (!released.aborted) {
      try {
        await pause(durationMs / 5, released);
        if (!(await this.#ifStillOurs((lease) => this.#renew(lease)))) {
          this.#renewedAt = Number.NEGATIVE_INFINITY;
          this.#lose();
          break;
        }
        watchdog.refresh();
        this.#renewedAt = performance.now();
        this.#nextRenewal.resolve(true);
        this.#nextRenewal = Promise.withResolvers();
      } catch (err) {
        if (!released.aborted)
          this.log.warn({ err, lease: this.lease.metadata.name }, "Could not renew a Lease");
        this.#nextRenewal.resolve(false);
        this.#nextRenewal = Promise.withResolvers();
      }
    }
    clearTimeout(watchdog);
    this.#nextRenewal.resolve(false);
  }

  async #renew(lease: Lease): Promise<void> {
    this.lease = await this.store.update(Leases, {
      ...lease,
      spec: { ...lease.spec, renewTime: microTime() },
    });
  }

  /** A conflict need not mean a new holder. It may come from our own renewal whose response was lost. */
  async #ifStillOurs(write: (lease: Lease) => Promise<unknown>): Promise<boolean> {
    try {
      await write(this.lease);
    } catch (error) {
      if (!isProblem(error, "conflict", "not_found")) throw error;
      const current = await this.store.get(Leases, this.lease.metadata);
      if (!current || current.spec.holderIdentity !== this.lease.spec.holderIdentity) return false;
      await write(current);
    }
    return true;
  }

  #lose(): void {
    if (!this.lost.aborted)
      this.log.error({ lease: this.lease.metadata.name }, "Lost a Lease while holding it");
    this.#lost.abort();
  }
}

function durationMsOf({ spec }: Lease): number {
  return (spec.leaseDurationSeconds ?? DURATION_SECONDS) * 1000;
}

/** How long after a renewal a holder is sure of its Lease. */
function safeMsOf(lease: Lease): number {
  return (durationMsOf(lease) * 2) / 3;
}

/** Kubernetes requires six decimals. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}
