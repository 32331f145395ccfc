// Wires the pods driver: its runner for every process that calls functions, and the rest for the operator.

import { Cluster } from "#backends/pods/cluster.ts";
import { diagnosePods } from "#backends/pods/diagnosis.ts";
import { PodsDriver } from "#backends/pods/driver.ts";
import { PodsRunner } from "#backends/pods/runner.ts";
import type { PodsSettings } from "#backends/pods/settings.ts";
import { defaults } from "#controller/objects.ts";
import { UploadBucket } from "#functions/uploads/bucket.ts";
import type { ApiClient } from "#store/kubernetes/client.ts";
import type { ObjectKey } from "#store/store.ts";
import { VERSION } from "./assets.ts";
import type { ClusterPorts } from "./cluster-ports.ts";
import type { Settings } from "./settings.ts";
import type { Process } from "./stores.ts";

/** The ports, with the sless API's functions running as pods. Any that Fission runs are left to it. */
export function withPodsDriver(
  ports: ClusterPorts,
  client: ApiClient,
  { settings, signal, log }: Process,
): ClusterPorts {
  const { store, tenants, uploads } = ports;
  if (!(uploads instanceof UploadBucket))
    throw new TypeError("The settings require a bucket with this driver.");
  const podsSettings = podsSettingsOf(settings);
  return {
    ...ports,
    diagnose: async (fn) => (await ports.diagnose?.(fn)) ?? (await diagnosePods(store, fn))?.cause,
    startDriverRunner: (cache) =>
      PodsRunner.start({
        ...{ store, signal, log },
        idleMs: podsSettings.idleMs,
        timeoutSecOf: (fn) => cache.find(fn)?.program.timeoutSec ?? defaults.timeoutSec,
      }),
    startDriver: ({ cache, invoker, recordCall, signal }) =>
      PodsDriver.start({
        ...{ cache, invoker, signal, log },
        cluster: new Cluster(store, client),
        settings: podsSettings,
        linkTo: (key, seconds) => uploads.presign(key, seconds),
        isSuspended: (namespace) => tenants.get(namespace)?.suspended ?? false,
        onTenantChange: (listener) => tenants.onChange(() => signal.aborted || listener()),
        memoryMbOf: (fn: ObjectKey) => cache.find(fn)?.program.memoryMb ?? defaults.memoryMb,
        record: recordCall,
        collectLogs: async (fn) => ports.collectLogs?.(fn),
      }),
  };
}

/** Where functions answer when the installation has no public URL, and each route gets an Ingress. */
export function ingressUrlOf({ SLESS_INGRESS_HOST: host, SLESS_NAMESPACE: namespace }: Settings): string {
  return `http://${host ?? `sless.${namespace}.svc`}`;
}

function podsSettingsOf(settings: Settings): PodsSettings {
  const { SLESS_REGISTRY: registry = "", SLESS_NPM_REGISTRY: npm, SLESS_PIP_INDEX_URL: pip } = settings;
  const ingress = {
    namespace: settings.SLESS_NAMESPACE,
    service: "sless",
    host: settings.SLESS_INGRESS_HOST,
    className: settings.SLESS_INGRESS_CLASS,
  };
  return {
    registry,
    isRegistryInsecure: settings.SLESS_REGISTRY_INSECURE,
    pushLogin: settings.SLESS_REGISTRY_PUSH_LOGIN,
    pullLogin: settings.SLESS_REGISTRY_PULL_LOGIN,
    baseImages: {
      nodejs: settings.SLESS_NODE_IMAGE ?? `${registry}/base-nodejs:${VERSION}`,
      python: settings.SLESS_PYTHON_IMAGE ?? `${registry}/base-python:${VERSION}`,
    },
    craneImage: settings.SLESS_CRANE_IMAGE,
    buildNamespace: settings.SLESS_BUILD_NAMESPACE,
    buildsAtOnce: settings.SLESS_BUILD_CONCURRENCY,
    buildEnv: {
      ...(npm && { NPM_CONFIG_REGISTRY: npm }),
      ...(pip && { PIP_INDEX_URL: pip }),
      ...(pip?.startsWith("http:") && { PIP_TRUSTED_HOST: new URL(pip).host }),
    },
    idleMs: settings.SLESS_IDLE_TIMEOUT,
    ingress: settings.SLESS_PUBLIC_URL ? undefined : ingress,
  };
}
