import type { ObjectKey, ObjectStore } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import type { FailureReporter } from "#triggers/failure-reports.ts";
import type { Backend } from "./backend.ts";
import type { Declarations } from "./declarations.ts";
import type { Author } from "./deploy-request.ts";

/** What the service writes to the history. */
export interface FunctionHistory {
  audit(
    event: Author & {
      namespace: string;
      action: string;
      target: string;
      changes: string[];
      failure?: string;
    },
  ): Promise<void>;
  forgetVersion(key: ObjectKey, version: number): Promise<void>;
}

export interface ServiceOptions {
  /** A new function goes to the first. One that exists stays where it is. */
  backends: [Backend, ...Backend[]];
  /** For versions' Secrets. */
  store: ObjectStore;
  /**
   * Keyed by `namespace` for the brief checks that span a tenant's objects, and by `namespace/name` for a
   * whole deploy. The second may take the first, never the other way round.
   */
  lock: Lock;
  declarations?: Declarations;
  /** Only a platform has one. */
  history?: FunctionHistory;
  failures?: Pick<FailureReporter, "reportLater">;
  /** Called once a function takes no more calls, so that the next of its name gets none of those that wait. */
  dropAsyncCalls?(key: ObjectKey): Promise<void>;
  /** Set for the operator, which changes only functions that an object declares. */
  isOperator?: true;
  /** How many versions a function keeps, besides those that serve. Without a platform to list them, it is one. */
  keptVersions?: number;
  /** Where functions reach the platform. Left out where the backend tells them itself. */
  internalUrl?: string;
  /** May refuse one more function. It is called under the namespace's lock. */
  admitNew?(key: ObjectKey): Promise<void>;
}

/** What the steps of a change work with: the options, and the backend that has the function. */
export interface ServiceParts extends ServiceOptions {
  backend: Backend;
}
