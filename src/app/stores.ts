// Opens what an installation keeps, for the server and for the administrator's commands alike.

import { hostname } from "node:os";
import { TenantNames } from "#auth/tenant.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { fissionFunctionNames } from "#backends/fission/stored-function.ts";
import { listPodFunctions } from "#backends/pods/backend.ts";
import { declaredNames } from "#controller/declarations.ts";
import { SlessFunctions, slessKinds } from "#controller/objects.ts";
import { exists } from "#functions/attempts.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import { History } from "#history/history.ts";
import type { Broker } from "#queue/broker.ts";
import type { QueueKey } from "#queue/topology.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import type { LeaseOptions } from "#store/lease.ts";
import { LeaseLock } from "#store/lease-lock.ts";
import { type OptionalGroup, partialStore } from "#store/partial-store.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import type { ObjectStore } from "#store/store.ts";
import { KeyedLock, type Lock } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import type { Log } from "#support/log.ts";
import { adoptedStore } from "#tenants/adoption/adopted-store.ts";
import type { FunctionNames } from "#tenants/count-limits.ts";
import { ClusterProvisioner } from "#tenants/provisioning/cluster-provisioner.ts";
import { quotaDefaultsOf } from "#tenants/provisioning/settings.ts";
import { type Provisioner, Tenants } from "#tenants/tenants.ts";
import { brokerOf } from "./broker.ts";
import type { DataDirectory } from "./data-directory.ts";
import type { Settings } from "./settings.ts";
import { openUploads } from "./uploads.ts";

/** Each driver needs one of the two groups, and can do without the other. */
const OPTIONAL_GROUP: Record<Settings["SLESS_DRIVER"], OptionalGroup> = {
  fission: {
    kind: SlessFunctions,
    advice:
      "This cluster lacks the CRDs of sless.io. Its administrator must install them, and restart sless.",
  },
  pods: {
    kind: Functions,
    advice:
      "This installation has no Fission, so it stores none of Fission's objects. Deploy a function instead.",
  },
};

export interface Process {
  settings: Settings;
  /** Aborts when everything is to stop. */
  signal: AbortSignal;
  log: Log;
}

export interface Stores {
  store: ObjectStore;
  lock: Lock;
  names: TenantNames;
  tenants: Tenants;
  hasFission: boolean;
  functionNames: FunctionNames;
  /** Missing where the installation has none. */
  broker?: Broker;
}

/** The directory must have been claimed. */
export async function openMachine(
  directory: DataDirectory,
  process: Process,
): Promise<Stores & { store: SqliteStore }> {
  const store = new SqliteStore(directory.file("objects.db"));
  const uploads = openUploads(process.settings, directory.file("uploads"));
  return {
    ...(await storesOf({ store, lock: new KeyedLock(), uploads, hasFission: true, hasPods: false }, process)),
    store,
  };
}

export async function openCluster(
  process: Process,
  kubeconfigPath?: string,
): Promise<Stores & { client: ApiClient; leases: LeaseOptions }> {
  const { settings, signal, log } = process;
  const client = new ApiClient((await connectToCluster({ kubeconfigPath })).connection);
  const store = await partialStore(new KubernetesStore(client), OPTIONAL_GROUP[settings.SLESS_DRIVER]);
  const hasFission = store.serves(Functions);
  const leases = { namespace: settings.SLESS_NAMESPACE, identity: hostname(), log };
  const lock = new LeaseLock(store, leases);
  const provisioner = new ClusterProvisioner(store, { settings, hasFission, signal, log });
  const uploads = openUploads(settings);
  return {
    ...(await storesOf(
      { store, lock, provisioner, uploads, hasFission, hasPods: settings.SLESS_DRIVER === "pods" },
      process,
    )),
    client,
    leases,
  };
}

async function storesOf(
  parts: {
    store: ObjectStore;
    lock: Lock;
    provisioner?: Provisioner;
    uploads: Uploads | undefined;
    hasFission: boolean;
    hasPods: boolean;
  },
  { settings, signal, log }: Process,
): Promise<Stores> {
  const hasTenant = (namespace: string): boolean => tenants.get(namespace) !== undefined;
  const names = new TenantNames(settings.SLESS_NAMESPACE_PREFIX, hasTenant);
  const defaults = quotaDefaultsOf(settings.MAX_FUNCTIONS_PER_USER, settings);
  const eraseQueue = async (queue: QueueKey): Promise<void> =>
    broker
      ? broker.erase(queue)
      : log.warn({ ...queue }, "A queue stays in the broker, as SLESS_RABBITMQ_URL is not set");
  const tenants = await Tenants.start({
    ...parts,
    names,
    defaults,
    moreKinds: slessKinds,
    eraseQueue,
    eraseUploads: async (namespace) => parts.uploads?.deleteAll(`${namespace}/`),
    signal,
    log,
  });
  const broker: Broker | undefined = brokerOf(tenants.queues, { settings, signal, log });
  const store = adoptedStore(parts.store, (namespace) => tenants.adoptionOf(namespace));
  const functionNames: FunctionNames = async (options) => {
    const [fissions, declared, pods] = await Promise.all([
      fissionFunctionNames(store, options),
      declaredNames(store, options),
      parts.hasPods ? listPodFunctions(store, options.namespace ?? "") : [],
    ]);
    return { fissions, others: [...declared, ...pods.filter(exists).map(({ key }) => key.name)] };
  };
  return { store, lock: parts.lock, names, tenants, broker, functionNames, hasFission: parts.hasFission };
}

export function openHistory(
  location: string,
  { settings, log }: Pick<Process, "settings" | "log">,
): Promise<History> {
  return History.open(location, {
    retentionDays: settings.SLESS_HISTORY_DAYS,
    maxBytesPerTenant: settings.SLESS_HISTORY_MB * MB,
    log,
  });
}
