// Wires the operator, and what the API shares with it.
import { proberOf, type Site } from "#backends/fission/deploy-target.ts";
import { Belongings } from "#controller/code-and-secret-store.ts";
import type { Driver } from "#controller/driver.ts";
import type { Recorder } from "#controller/events.ts";
import { FissionDriver } from "#controller/fission-driver.ts";
import { operate } from "#controller/operator.ts";
import type { Catalogue } from "#controller/resource-cache.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import type { Broker } from "#queue/broker.ts";
import type { ObjectKey } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import type { TenantArchives } from "#tenants/admission.ts";
import { tenantCodec } from "#tenants/tenant-prefixing.ts";
import { policyOf, type Settings } from "./settings.ts";
import type { Process } from "./stores.ts";
import type { Calling, CallingPorts } from "./wire-invocation.ts";

export interface DeployingPorts extends CallingPorts {
  archives: TenantArchives;
  uploads: Uploads | undefined;
  broker?: Broker;
  publicUrl: string;
  removePods?(fn: ObjectKey): Promise<void>;
  awaitOldPods?: Site["awaitOldPods"];
  /** In place of the fission driver. */
  startDriver?(parts: Callers & { catalogue: Catalogue; signal: AbortSignal }): Promise<Driver>;
}

type Callers = Pick<Calling, "invoker" | "recordCall">;

export function siteOf(
  { store, archives, lock, runner, removePods, awaitOldPods }: DeployingPorts,
  settings: Settings,
): Site {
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
    codec: tenantCodec,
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

export function belongingsOf({ store, uploads = noUploads }: DeployingPorts, settings: Settings): Belongings {
  return new Belongings(store, uploads, policyOf(settings).archiveLimits);
}

export function urlsOf(publicUrl: string): (fn: ObjectKey) => string {
  return ({ namespace, name }) => publicUrl + tenantCodec.storedPath(namespace, `/${name}`);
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
      belongings: belongingsOf(ports, settings),
      urlOf: urlsOf(ports.publicUrl),
      startDriver: (catalogue) =>
        ports.startDriver?.({ ...ports, catalogue, signal }) ??
        FissionDriver.start({ site: siteOf(ports, settings), invoker, signal, log }),
    },
    signal,
  );
}
