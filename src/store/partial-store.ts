import { untilAborted } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { UnknownPath } from "./kubernetes/failures.ts";
import type {
  ApiObject,
  Kind,
  ObjectKey,
  ObjectList,
  ObjectStore,
  Preconditions,
  Selection,
  WatchEvent,
  WatchOptions,
} from "./store.ts";

/** An API group that a cluster may lack: one of its kinds, and what to tell whoever writes to it. */
export interface OptionalGroup {
  kind: Kind;
  advice: string;
}

/** A cluster on which some groups are not installed. Those read as empty, and refuse writes. */
export class PartialStore implements ObjectStore {
  private constructor(
    private readonly store: ObjectStore,
    private readonly absent: Map<string, string>,
  ) {}

  static async of(store: ObjectStore, groups: OptionalGroup[]): Promise<PartialStore> {
    const absent = new Map<string, string>();
    for (const { kind, advice } of groups) {
      await store.list(kind, { labels: { "sless.io/none": "" } }).catch((error) => {
        if (!(error instanceof UnknownPath)) throw error;
        absent.set(kind.apiVersion, advice);
      });
    }
    return new PartialStore(store, absent);
  }

  serves({ apiVersion }: Kind): boolean {
    return !this.absent.has(apiVersion);
  }

  async get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    return this.serves(kind) ? this.store.get(kind, key) : undefined;
  }

  async list<T extends ApiObject>(kind: Kind<T>, selection?: Selection): Promise<ObjectList<T>> {
    return this.serves(kind) ? this.store.list(kind, selection) : { items: [], resourceVersion: "0" };
  }

  async create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#writable(kind).create(kind, object);
  }

  async update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#writable(kind).update(kind, object);
  }

  async updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#writable(kind).updateStatus(kind, object);
  }

  async separatesStatus(kind: Kind): Promise<boolean> {
    return this.serves(kind) && this.store.separatesStatus(kind);
  }

  async delete(kind: Kind, key: ObjectKey, preconditions?: Preconditions): Promise<boolean> {
    return this.serves(kind) && this.store.delete(kind, key, preconditions);
  }

  async *watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
    if (this.serves(kind)) yield* this.store.watch(kind, options);
    else await untilAborted(options.signal);
  }

  #writable({ apiVersion }: Kind): ObjectStore {
    const advice = this.absent.get(apiVersion);
    if (advice) throw new Problem("bad_request", advice);
    return this.store;
  }
}
