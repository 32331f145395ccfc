// What the scheduler must remember through a restart or a change of leader.

import { type Lease, Leases } from "#store/core-kinds.ts";
import { annotations, labels } from "#store/labels.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { once } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Progress } from "./schedule-plan.ts";

export interface ScheduleState extends Progress {
  key: ObjectKey;
  /** Of the object that asks for the schedule. */
  uid?: string;
  cron: string;
  since?: string;
  /** These four are for the records of skips. */
  function: string;
  name: string;
  method: string;
  path: string;
}

/**
 * Each state is a Lease of its own in the platform's namespace. A write fails if another leader wrote first, so no
 * time is taken twice. The history could not hold them, since schedules must go on while its database is away.
 */
export class ScheduleStates {
  readonly #leases = once(() => this.#list());
  /** After a failed write it is not known what is stored. */
  readonly #doubtful = new Set<string>();

  constructor(
    private readonly store: ObjectStore,
    private readonly home: string,
    /** The kind of object that asks for these schedules. Objects of two kinds may share a name. */
    private readonly source: string,
  ) {}

  async keys(): Promise<ObjectKey[]> {
    return [...(await this.#leases()).values()].flatMap((lease) => stateIn(lease)?.key ?? []);
  }

  async get(key: ObjectKey): Promise<ScheduleState | undefined> {
    return stateIn(await this.#leaseOf(key));
  }

  /** Replaces the state that `get` gave last. */
  async put(state: ScheduleState): Promise<void> {
    const current = await this.#leaseOf(state.key);
    const metadata = {
      ...current?.metadata,
      ...this.#leaseKey(state.key),
      labels: { [labels.schedules]: this.source },
      annotations: { [annotations.scheduleState]: JSON.stringify({ format: 1, ...state }) },
    };
    this.#doubtful.add(metadata.name);
    const written = await this.store[current ? "update" : "create"](Leases, { metadata, spec: {} });
    (await this.#leases()).set(metadata.name, written);
    this.#doubtful.delete(metadata.name);
  }

  async delete(key: ObjectKey): Promise<void> {
    const lease = await this.#leaseOf(key);
    if (!lease) return;
    await this.store.delete(Leases, lease.metadata);
    (await this.#leases()).delete(lease.metadata.name);
  }

  async #leaseOf(key: ObjectKey): Promise<Lease | undefined> {
    const [leases, leaseKey] = [await this.#leases(), this.#leaseKey(key)];
    if (this.#doubtful.has(leaseKey.name)) {
      const stored = await this.store.get(Leases, leaseKey);
      if (stored) leases.set(leaseKey.name, stored);
      else leases.delete(leaseKey.name);
      this.#doubtful.delete(leaseKey.name);
    }
    return leases.get(leaseKey.name);
  }

  async #list(): Promise<Map<string, Lease>> {
    const selection = { namespace: this.home, labels: { [labels.schedules]: this.source } };
    const { items } = await this.store.list(Leases, selection);
    return new Map(items.map((lease) => [lease.metadata.name, lease]));
  }

  #leaseKey(key: ObjectKey): ObjectKey {
    return {
      namespace: this.home,
      name: `schedule-${this.source}-${sha256Hex(formatKey(key)).slice(0, 24)}`,
    };
  }
}

function stateIn(lease: Lease | undefined): ScheduleState | undefined {
  const { format, ...state } = Object(parseJson(lease?.metadata.annotations?.[annotations.scheduleState]));
  return format === 1 ? state : undefined;
}
