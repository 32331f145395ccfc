import type { SimpleFunctions } from "#fission/deploy/simple-functions.ts";
import type { History } from "#history/history.ts";
import type { ObjectKey, ObjectStore } from "#objects/store.ts";
import type { Desk } from "#operator/desk/desk.ts";
import type { Broker } from "#queue/broker.ts";
import type { Log } from "#support/log.ts";
import type { Admission, TenantArchives } from "#tenancy/admission.ts";
import type { Authenticator } from "#tenancy/authenticator.ts";
import type { Showcase } from "#tenancy/functions/showcase.ts";
import type { TrialOptions } from "#tenancy/functions/trial.ts";
import type { Workbench } from "#tenancy/functions/workbench.ts";
import type { TenantPolicy } from "#tenancy/policy.ts";
import type { CodeReview } from "#tenancy/review/code-review.ts";
import type { Tenant, TenantNames } from "#tenancy/tenant.ts";
import type { Tenants } from "#tenancy/tenants.ts";

/** What the routes call. They parse, call and answer, and hold no logic of their own. */
export interface Services {
  authenticator: Authenticator;
  names: TenantNames;
  tenants: Tenants;
  policy: TenantPolicy;
  admission: Admission;
  review: CodeReview;
  archives: TenantArchives;
  functions: SimpleFunctions;
  showcase: Showcase;
  workbench: Workbench;
  desk: Desk;
  trial: TrialOptions;
  history: History;
  /** Missing where the installation has none. */
  broker?: Broker;
  storeOf(namespace: string): ObjectStore;
  /** Brings a function's logs up to date, where they have to be fetched. */
  collectLogs?(fn: ObjectKey): Promise<void>;
  /** Where some languages may be missing. */
  languageStatus?(name: string): Promise<{ available: boolean; reason?: string }>;
  /** False once the server has been told to stop. */
  isReady(): boolean;
  publicUrl: string;
  version: string;
  /** Holds the web console, built. */
  consoleDirectory: string;
  idleKinds: string[];
  /** The types of MessageQueueTrigger that are run although that kind is idle. */
  queueTypes?: string[];
  log: Log;
}

export interface ApiEnv {
  Variables: { tenant: Tenant; requestId: string };
}
