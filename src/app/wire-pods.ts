// Wires the pods driver.

import { PodsBackend, type PodsBackendOptions } from "#backends/pods/backend.ts";
import { watchResults } from "#backends/pods/build-results.ts";
import { Cluster } from "#backends/pods/cluster.ts";
import { diagnosePods } from "#backends/pods/diagnosis.ts";
import { PodsDriver } from "#backends/pods/driver.ts";
import { inRole } from "#backends/pods/kinds.ts";
import { migrateDeployment } from "#backends/pods/migration.ts";
import { PodsRunner } from "#backends/pods/runner.ts";
import type { PodsSettings } from "#backends/pods/settings.ts";
import { PodsSources } from "#backends/pods/sources.ts";
import { UploadBucket } from "#functions/uploads/bucket.ts";
import { memoryOf } from "#invocation/function-index.ts";
import { languageNamed } from "#languages/index.ts";
import { Deployments } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { ApiClient } from "#store/kubernetes/client.ts";
import { VERSION } from "./assets.ts";
import type { ClusterPorts } from "./cluster-ports.ts";
import { policyOf, type Settings } from "./settings.ts";
import type { Process } from "./stores.ts";
import type { PodsPorts } from "./wire-invocation.ts";

/** The ports, with functions running as pods. Any that Fission runs are left to it. */
export function withPodsDriver(
  ports: ClusterPorts,
  client: ApiClient,
  { settings, signal, log }: Process,
): ClusterPorts {
  const { store, lock, tenants, uploads } = ports;
  if (!(uploads instanceof UploadBucket))
    throw new TypeError("The settings require a bucket with this driver.");
  const podsSettings = podsSettingsOf(settings);
  const cluster = new Cluster(store, client);
  const options: PodsBackendOptions = {
    ...{ cluster, lock, uploads },
    settings: podsSettings,
    limits: policyOf(settings).archiveLimits,
    linkTo: (key, seconds) => uploads.presign(key, seconds),
  };
  const backend = new PodsBackend(options);
  const pods: PodsPorts = {
    backend,
    migrate: (declaration) => migrateDeployment(options, declaration),
    async startSources() {
      const deployments = await Informer.start(store, Deployments, { labels: inRole("serve"), signal, log });
      return new PodsSources(
        deployments,
        await PodsRunner.start({ store, deployments, idleMs: podsSettings.idleMs, signal, log }),
      );
    },
    observeBuilds: async () => ({
      onEnd: await watchResults(store, { namespace: podsSettings.buildNamespace, signal, log }),
      countWaiting: () => backend.builds.countWaiting(),
    }),
    startDriver: ({ invoker, recordCall, index }, cache, signal) =>
      PodsDriver.start({
        ...{ cluster, invoker, signal, log },
        routes: cache,
        settings: podsSettings,
        isSuspended: (namespace) => tenants.isSuspended(namespace),
        memoryMbOf: (fn) => memoryOf(index, fn),
        record: recordCall,
        collectLogs: async (fn) => ports.collectLogs?.(fn),
      }),
  };
  return {
    ...ports,
    pods,
    diagnose: async (fn) => (await ports.diagnose?.(fn)) ?? (await diagnosePods(store, fn))?.cause,
    async languageStatus(name) {
      const language = ports.hasFission ? undefined : languageNamed(name);
      const reason = language && backend.validateLanguage(language);
      return { available: !reason, reason };
    },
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
    buildDiskMb: settings.SLESS_BUILD_DISK_MB,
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
