// Wires the operator, and what the API shares with it.
import { type DeployTarget, proberOf } from "#backends/fission/deploy-target.ts";
import { CodeAndSecretStore } from "#controller/code-and-secret-store.ts";
import type { Driver } from "#controller/driver.ts";
import type { Recorder } from "#controller/events.ts";
import { FissionDriver } from "#controller/fission-driver.ts";
import { operate } from "#controller/operator.ts";
import type { ResourceCache } from "#controller/resource-cache.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import type { Broker } from "#queue/broker.ts";
import type { ObjectKey } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import type { TenantArchives } from "#tenants/admission.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { policyOf, type Settings } from "./settings.ts";
import type { Process } from "./stores.ts";
import type { InvocationPorts, InvocationWiring } from "./wire-invocation.ts";

export interface DeployingPorts extends InvocationPorts {
  archives: TenantArchives;
  uploads: Uploads | undefined;
  broker?: Broker;
  publicUrl: string;
  removePods?(fn: ObjectKey): Promise<void>;
  awaitOldPods?: DeployTarget["awaitOldPods"];
  /** In place of the fission driver. */
  startDriver?(parts: Callers & { cache: ResourceCache; signal: AbortSignal }): Promise<Driver>;
}

type Callers = Pick<InvocationWiring, "invoker" | "recordCall">;

export function deployTargetOf(
  { store, archives, lock, runner, removePods, awaitOldPods }: DeployingPorts,
  settings: Settings,
): DeployTarget {
  const { archiveLimits: limits, maxMemoryMb } = policyOf(settings);
  const prober = proberOf(runner);
  return {
    store,
    archives,
    lock,
    removePods,
    awaitOldPods,
    limits,
    maxMemoryMb,
    prefixing: tenantPrefixing,
    prober: async () => prober,
  };
}

export async function refuseUploads(): Promise<never> {
  throw new Problem(
    "unavailable",
    "This installation has nowhere to keep code. Its operator must set SLESS_S3_BUCKET.",
  );
}

const noUploads: Uploads = {
  put: refuseUploads,
  get: refuseUploads,
  async delete() {},
  async deleteAll() {},
};

export function codeAndSecretsOf(
  { store, uploads = noUploads }: DeployingPorts,
  settings: Settings,
): CodeAndSecretStore {
  return new CodeAndSecretStore(store, uploads, policyOf(settings).archiveLimits);
}

export function urlsOf(publicUrl: string): (fn: ObjectKey) => string {
  return ({ namespace, name }) => publicUrl + tenantPrefixing.storedPath(namespace, `/${name}`);
}

/** Runs until the signal aborts. */
export function runOperator(
  ports: DeployingPorts & Callers & { record: Recorder },
  { settings, log, signal }: Process,
): Promise<void> {
  const { invoker } = ports;
  return operate(
    {
      ...ports,
      log,
      codeAndSecrets: codeAndSecretsOf(ports, settings),
      urlOf: urlsOf(ports.publicUrl),
      startDriver: (cache) =>
        ports.startDriver?.({ ...ports, cache, signal }) ??
        FissionDriver.start({ site: deployTargetOf(ports, settings), invoker, signal, log }),
    },
    signal,
  );
}
