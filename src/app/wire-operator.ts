// Wires the operator, and what the API shares with it.

import { FissionBackend } from "#backends/fission/backend.ts";
import { type DeployTarget, proberOf } from "#backends/fission/deploy-target.ts";
import { CodeAndSecretStore } from "#controller/code-and-secret-store.ts";
import type { Recorder } from "#controller/events.ts";
import { type OperatorOptions, operate } from "#controller/operator.ts";
import { FunctionService } from "#functions/service.ts";
import type { ServiceOptions } from "#functions/service-parts.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import { asyncQueueOf } from "#queue/names.ts";
import type { ObjectKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import type { TenantArchives } from "#tenants/admission.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { CallDriver } from "#triggers/call-driver.ts";
import { policyOf, type Settings } from "./settings.ts";
import type { Process } from "./stores.ts";
import type { InvocationPorts, InvocationWiring } from "./wire-invocation.ts";
import { schedulerFor } from "./wire-schedules.ts";

export interface DeployingPorts extends InvocationPorts {
  archives: TenantArchives;
  uploads: Uploads | undefined;
  publicUrl: string;
  /** Where functions reach the platform. The local engine tells them itself. */
  internalUrl?: string;
  removePods?(fn: ObjectKey): Promise<void>;
  interpreterOf?: DeployTarget["interpreterOf"];
  isCluster?: boolean;
  hasDynamicTenancy?: boolean;
}

export function deployTargetOf(
  { store, archives, lock, runner, removePods, interpreterOf, isCluster, hasDynamicTenancy }: DeployingPorts,
  settings: Settings,
): DeployTarget {
  const { archiveLimits: limits, maxMemoryMb } = policyOf(settings);
  const prober = proberOf(runner);
  return {
    store,
    archives,
    lock,
    removePods,
    interpreterOf,
    isCluster,
    hasDynamicTenancy,
    images: settings.SLESS_FISSION_IMAGES,
    limits,
    maxMemoryMb,
    isPlatform: true,
    prefixing: tenantPrefixing,
    prober: async () => prober,
  };
}

export async function refuseUploads(): Promise<never> {
  throw new Problem("unavailable", coded("no_code_storage"));
}

const noUploads: Uploads = {
  put: refuseUploads,
  get: refuseUploads,
  async delete() {},
  async deleteAll() {},
};

/** Where both are installed, a new function of `/v1` runs as pods, and one of any other door on Fission. */
function backendsOf(
  ports: DeployingPorts,
  settings: Settings,
  door: "v1" | "other",
): ServiceOptions["backends"] {
  const [fission, pods] = [new FissionBackend(deployTargetOf(ports, settings)), ports.pods?.backend];
  if (!pods) return [fission];
  if (!ports.hasFission) return [pods];
  return door === "v1" ? [pods, fission] : [fission, pods];
}

export function serviceOptionsOf(
  ports: DeployingPorts,
  settings: Settings,
  door: "v1" | "other",
): ServiceOptions {
  const { store, lock, history, internalUrl, queues } = ports;
  return {
    store,
    lock,
    history,
    internalUrl,
    backends: backendsOf(ports, settings, door),
    // A broker that is away must not keep a function from being deleted. The consumers remove its queue later.
    dropAsyncCalls: async (key) => queues?.remove(asyncQueueOf(key)).catch(ignoring("unavailable")),
    keptVersions: settings.SLESS_KEPT_VERSIONS,
  };
}

/** The service as the operator uses it, which the objects neither limit nor claim. */
export function operatorsParts(
  ports: DeployingPorts,
  settings: Settings,
): Pick<OperatorOptions, "functions" | "codeAndSecrets" | "urlOf"> {
  const { store, uploads = noUploads, publicUrl } = ports;
  const functions = new FunctionService({ ...serviceOptionsOf(ports, settings, "v1"), isOperator: true });
  return {
    functions,
    codeAndSecrets: new CodeAndSecretStore(store, uploads, policyOf(settings).archiveLimits, functions),
    urlOf: (namespace, path) => publicUrl + tenantPrefixing.storedPath(namespace, path),
  };
}

/** Runs until the signal aborts. */
export function runOperator(
  ports: DeployingPorts & { record: Recorder },
  wiring: InvocationWiring,
  { settings, log, signal }: Process,
): Promise<void> {
  const { invoker, index, failures } = wiring;
  return operate(
    {
      ...ports,
      ...operatorsParts(ports, settings),
      ...{ invoker, index, failures, log },
      scheduler: schedulerFor("trigger", ports, wiring, { settings, log, signal }),
      jobRuns: ports.history.jobRuns,
      migrate: ports.pods?.migrate,
      startDriver: async (cache) =>
        ports.pods?.startDriver(wiring, cache, signal) ?? new CallDriver({ invoker, signal }),
    },
    signal,
  );
}
