import type { SimpleFunctions } from "#fission/deploy/simple-functions.ts";
import type { ObjectStore } from "#objects/store.ts";
import type { Log } from "#support/log.ts";
import type { Admission, TenantArchives } from "#tenancy/admission.ts";
import type { Authenticator } from "#tenancy/authenticator.ts";
import type { TenantPolicy } from "#tenancy/policy.ts";
import type { Tenant, TenantNames } from "#tenancy/tenant.ts";

/** What the routes call. They parse, call and answer, and hold no logic of their own. */
export interface Services {
  authenticator: Authenticator;
  names: TenantNames;
  policy: TenantPolicy;
  admission: Admission;
  archives: TenantArchives;
  functions: SimpleFunctions;
  storeOf(tenant: Tenant): ObjectStore;
  publicUrl: string;
  idleKinds: string[];
  log: Log;
}

export interface ApiEnv {
  Variables: { tenant: Tenant };
}
