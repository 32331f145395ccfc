import type { CodeAndSecretStore } from "#controller/code-and-secret-store.ts";
import type { Recorder } from "#controller/events.ts";
import type { ResourceCache } from "#controller/resource-cache.ts";
import type { Declaration } from "#functions/declarations.ts";
import type { FunctionService } from "#functions/service.ts";
import type { JobRuns } from "#history/job-runs.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import type { ObjectStore } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import type { TriggerDriver } from "#triggers/driver.ts";
import type { FailureReporter } from "#triggers/failure-reports.ts";
import type { QueueConsumers } from "#triggers/queue-consumers.ts";
import type { Scheduler } from "#triggers/scheduler.ts";

/** What every reconciler works with. */
export interface Context {
  store: ObjectStore;
  cache: ResourceCache;
  codeAndSecrets: CodeAndSecretStore;
  functions: FunctionService;
  /** The deployed functions of every door. */
  index: FunctionSource;
  driver: TriggerDriver;
  scheduler: Scheduler;
  /** Missing where the installation has no broker. */
  consumers?: QueueConsumers;
  failures: FailureReporter;
  record: Recorder;
  jobRuns: Pick<JobRuns, "add" | "forget">;
  log: Log;
  /** The address of one of a tenant's paths. */
  urlOf(namespace: string, path: string): string;
  /** Brings what an earlier release deployed for an object to the present format. */
  migrate?(declaration: Declaration): Promise<void>;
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
