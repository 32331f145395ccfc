// Opens what an installation keeps, for the server and for the administrator's commands alike.

import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { KeyService } from "#auth/key-service.ts";
import { TenantNames } from "#auth/tenant.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { fissionFunctionNames } from "#backends/fission/stored-function.ts";
import { listPodFunctions } from "#backends/pods/stored-functions.ts";
import { declaredNames } from "#controller/declarations.ts";
import { SlessFunctions, slessKinds } from "#controller/objects.ts";
import { exists } from "#functions/attempts.ts";
import { UploadBucket } from "#functions/uploads/bucket.ts";
import { UploadFolder } from "#functions/uploads/folder.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import { History } from "#history/history.ts";
import type { Broker } from "#queue/broker.ts";
import type { QueueKey } from "#queue/names.ts";
import { type QueueRegistry, Queues } from "#queue/queues.ts";
import { RabbitMqBroker } from "#queue/rabbitmq/broker.ts";
import { SqliteBroker } from "#queue/sqlite/broker.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { firstTryMs } from "#store/kubernetes/first-try.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import type { LeaseOptions } from "#store/lease.ts";
import { LeaseLock } from "#store/lease-lock.ts";
import { type OptionalGroup, partialStore } from "#store/partial-store.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import type { ObjectStore } from "#store/store.ts";
import { KeyedLock, type Lock } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import type { Background } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { adoptedStore } from "#tenants/adoption/adopted-store.ts";
import type { FunctionNames } from "#tenants/count-limits.ts";
import { ClusterProvisioner } from "#tenants/provisioning/cluster-provisioner.ts";
import { quotaDefaultsOf } from "#tenants/provisioning/settings.ts";
import { Tenants } from "#tenants/tenants.ts";
import type { DataDirectory } from "./data-directory.ts";
import type { Settings } from "./settings.ts";

/** Each driver needs one of the two groups, and can do without the other. */
const OPTIONAL_GROUP: Record<Settings["SLESS_DRIVER"], OptionalGroup> = {
  fission: {
    kind: SlessFunctions,
    advice: say("crds_missing"),
  },
  pods: {
    kind: Functions,
    advice: say("no_fission"),
  },
};

export interface Process extends Background {
  settings: Settings;
}

export interface Stores {
  store: ObjectStore;
  lock: Lock;
  names: TenantNames;
  tenants: Tenants;
  keys: KeyService;
  hasFission: boolean;
  functionNames: FunctionNames;
  /** These two are missing where the installation has none. */
  uploads: Uploads | undefined;
  queues?: Queues;
}

/** The directory must have been claimed. */
export async function openMachine(
  directory: DataDirectory,
  process: Process,
): Promise<Stores & { store: SqliteStore }> {
  const store = new SqliteStore(directory.file("objects.db"));
  const uploads = openUploads(process.settings, directory.file("uploads"));
  const broker = await openMachinesBroker(directory.file("queues.db"), process);
  const parts = { store, lock: new KeyedLock(), uploads, broker, hasFission: true, hasPods: false };
  return { ...(await storesOf(parts, process)), store };
}

export async function openCluster(
  process: Process,
  kubeconfigPath?: string,
): Promise<Stores & { client: ApiClient; leases: LeaseOptions }> {
  const { settings, signal, log } = process;
  const client = new ApiClient((await connectToCluster({ kubeconfigPath })).connection, firstTryMs);
  const store = await partialStore(new KubernetesStore(client), OPTIONAL_GROUP[settings.SLESS_DRIVER]);
  const hasFission = store.serves(Functions);
  const leases = { namespace: settings.SLESS_NAMESPACE, identity: hostname(), log };
  const lock = new LeaseLock(store, leases);
  const hasPods = settings.SLESS_DRIVER === "pods";
  const buildNamespace = hasPods ? settings.SLESS_BUILD_NAMESPACE : undefined;
  const provisioner = new ClusterProvisioner(store, { settings, hasFission, buildNamespace, signal, log });
  const parts = {
    store,
    lock,
    provisioner,
    uploads: openUploads(settings),
    broker: rabbitMqOf(process),
    hasFission,
    hasPods,
  };
  return { ...(await storesOf(parts, process)), client, leases };
}

interface Parts extends Pick<Stores, "store" | "lock" | "uploads" | "hasFission"> {
  provisioner?: ClusterProvisioner;
  broker: Broker | undefined;
  hasPods: boolean;
}

async function storesOf(parts: Parts, { settings, signal, log }: Process): Promise<Stores> {
  const { lock, uploads, hasFission } = parts;
  const hasTenant = (namespace: string): boolean => tenants.get(namespace) !== undefined;
  const names = new TenantNames(settings.SLESS_NAMESPACE_PREFIX, hasTenant);
  const defaults = quotaDefaultsOf(settings.MAX_FUNCTIONS_PER_USER, settings);
  const eraseQueue = async (queue: QueueKey): Promise<void> =>
    queues
      ? queues.erase(queue)
      : log.warn({ ...queue }, "A queue stays in the broker, as SLESS_RABBITMQ_URL is not set");
  const keys = new KeyService({
    store: parts.store,
    lock,
    home: settings.SLESS_NAMESPACE,
    mostPerTenant: settings.SLESS_MAX_KEYS,
  });
  const tenants = await Tenants.start({
    ...parts,
    names,
    defaults,
    moreKinds: slessKinds,
    eraseQueue,
    eraseKeys: (namespace) => keys.eraseAll(namespace),
    eraseUploads: async (namespace) => uploads?.deleteAll(`${namespace}/`),
    signal,
    log,
  });
  const queues: Queues | undefined = parts.broker && queuesOf(parts.broker, tenants.queues, settings);
  const store = adoptedStore(parts.store, (namespace) => tenants.adoptionOf(namespace));
  const functionNames: FunctionNames = async (options) => {
    const [fissions, declared, pods] = await Promise.all([
      fissionFunctionNames(store, options),
      declaredNames(store, options),
      parts.hasPods ? listPodFunctions(store, options.namespace ?? "") : [],
    ]);
    return { fissions, others: [...declared, ...pods.filter(exists).map(({ key }) => key.name)] };
  };
  return { store, lock, names, tenants, keys, uploads, queues, functionNames, hasFission };
}

export function openHistory(location: string, { settings, log }: Process): Promise<History> {
  return History.open(location, {
    retentionDays: settings.SLESS_HISTORY_DAYS,
    auditDays: settings.SLESS_AUDIT_DAYS,
    maxBytesPerTenant: settings.SLESS_HISTORY_MB * MB,
    log,
  });
}

/** The bucket if one is set, else a folder if there is one. */
export function openUploads(settings: Settings, fallbackFolder?: string): Uploads | undefined {
  const {
    SLESS_S3_BUCKET: bucket,
    SLESS_S3_REGION: region,
    // The settings require these three with a bucket.
    SLESS_S3_ENDPOINT: endpoint = "",
    SLESS_S3_ACCESS_KEY: accessKey = "",
    SLESS_S3_SECRET_KEY: secretKey = "",
    SLESS_UPLOAD_DIR: folder = fallbackFolder,
  } = settings;
  if (bucket) return new UploadBucket({ endpoint, bucket, region, accessKey, secretKey });
  return folder ? new UploadFolder(folder) : undefined;
}

function rabbitMqOf({ settings: { SLESS_RABBITMQ_URL: url }, signal, log }: Process): Broker | undefined {
  return url ? new RabbitMqBroker({ url, signal, log }) : undefined;
}

async function openMachinesBroker(path: string, process: Process): Promise<Broker> {
  const { signal, log } = process;
  const [rabbitMq, embedded] = [rabbitMqOf(process), new SqliteBroker({ path, signal, log })];
  const messages = rabbitMq && existsSync(path) ? await embedded.total() : 0;
  if (messages > 0)
    log.warn(
      { path, messages },
      "Messages wait in the data directory, and are not read while SLESS_RABBITMQ_URL is set",
    );
  return rabbitMq ?? embedded;
}

function queuesOf(broker: Broker, registry: QueueRegistry, settings: Settings): Queues {
  return new Queues({
    broker,
    registry,
    mostQueues: settings.SLESS_MAX_QUEUES,
    mostMessages: settings.SLESS_MAX_QUEUE_LENGTH,
    messageLimit: { bytes: settings.SLESS_MAX_MESSAGE_KB * 1024, setting: "SLESS_MAX_MESSAGE_KB" },
  });
}
