import type { CodeAndSecretStore } from "#controller/code-and-secret-store.ts";
import type { Driver } from "#controller/driver.ts";
import type { Recorder } from "#controller/events.ts";
import type { QueueConsumers } from "#controller/queue-consumers.ts";
import type { ResourceCache } from "#controller/resource-cache.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";

/** What every reconciler works with. */
export interface Context {
  store: ObjectStore;
  cache: ResourceCache;
  codeAndSecrets: CodeAndSecretStore;
  driver: Driver;
  consumers: QueueConsumers;
  record: Recorder;
  /** Where a function answers, once it has a route. */
  urlOf(fn: ObjectKey): string;
}

export type Next = { againInMs: number } | undefined;

/** How often an object that needs nothing is looked at anyway, in case a change went unnoticed. */
export const RESYNC: Next = { againInMs: 10 * 60_000 };

/** The part of a reconciler that differs by kind. */
export interface Reconciler<T> {
  /** The signal also aborts when the object's spec changes, or it is deleted. */
  apply(object: T, signal: AbortSignal): Promise<Next>;
  cleanUp(object: T): Promise<void>;
}
