import type { FunctionCommands } from "#api/console/function-commands.ts";
import type { FunctionQueries } from "#api/console/function-queries.ts";
import type { TestInvokeOptions } from "#api/console/test-invoke.ts";
import type { TriggerService } from "#api/console/trigger-service.ts";
import type { ResourceService } from "#api/v1/resource-service.ts";
import type { Authenticator } from "#auth/authenticator.ts";
import type { KeyService } from "#auth/key-service.ts";
import type { Principal } from "#auth/principal.ts";
import type { SignInSettings } from "#auth/sign-in.ts";
import type { Tenant, TenantNames } from "#auth/tenant.ts";
import type { CodeReview } from "#code-review/code-review.ts";
import type { Declarations } from "#functions/declarations.ts";
import type { Rollouts } from "#functions/rollout-controller.ts";
import type { FunctionService } from "#functions/service.ts";
import type { DomainService } from "#gateway/domains/service.ts";
import type { Hosts } from "#gateway/hosts.ts";
import type { History } from "#history/history.ts";
import type { Queues } from "#queue/queues.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import type { Admission, TenantArchives } from "#tenants/admission.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import type { Tenants } from "#tenants/tenants.ts";
import type { AsyncCalls } from "#triggers/async-calls.ts";

/** What the routes call. They parse, call and answer, and hold no logic of their own. */
export interface Services extends Background {
  authenticator: Authenticator;
  /** Missing where tokens can only be pasted. */
  signIn?: SignInSettings;
  names: TenantNames;
  tenants: Tenants;
  policy: TenantPolicy;
  admission: Admission;
  review: CodeReview;
  archives: TenantArchives;
  functions: FunctionService;
  declarations: Declarations;
  rollouts: Rollouts;
  queries: FunctionQueries;
  commands: FunctionCommands;
  resources: ResourceService;
  triggers: TriggerService;
  /** Without one, no object of the sless API can be made. */
  hasOperator: boolean;
  domains: DomainService;
  keys: KeyService;
  hosts: Hosts;
  testInvocation: TestInvokeOptions;
  history: History;
  /** Missing where the installation has no broker. */
  queues?: Queues;
  asyncCalls: AsyncCalls;
  /** Every tenant's objects, as they are stored. */
  store: ObjectStore;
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
}

export interface ApiEnv {
  Variables: {
    principal: Principal;
    tenant: Tenant;
    requestId: string;
    /** These three are for the audit trail. */
    action?: string;
    named?: string;
    audit?: AuditNote;
  };
}

/** What a handler adds to its event in the audit trail. */
export interface AuditNote {
  /** The path's `:name`, unless given. */
  target?: string;
  /** Names, and never a variable's value. */
  changes?: string[];
  /** Set by a handler that answers before its change ends, and calls `recordChange` itself. */
  isDeferred?: true;
}
