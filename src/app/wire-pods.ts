// Wires the pods driver.

import { PodsBackend, type PodsBackendOptions } from "#backends/pods/backend.ts";
import { watchResults } from "#backends/pods/build-results.ts";
import { Cluster } from "#backends/pods/cluster.ts";
import { diagnosePods } from "#backends/pods/diagnosis.ts";
import { PodsDriver } from "#backends/pods/driver.ts";
import { repositoryIn } from "#backends/pods/image-names.ts";
import { inRole } from "#backends/pods/kinds.ts";
import { migrateDeployment } from "#backends/pods/migration.ts";
import { Registry } from "#backends/pods/registry.ts";
import { PodsRunner } from "#backends/pods/runner.ts";
import type { PodsSettings } from "#backends/pods/settings.ts";
import { PodsSources } from "#backends/pods/sources.ts";
import { declarersIn } from "#controller/declarations.ts";
import { FunctionJobs } from "#controller/objects.ts";
import { UploadBucket } from "#functions/uploads/bucket.ts";
import { memoryOf } from "#invocation/function-index.ts";
import { type LanguageName, languageNamed } from "#languages/index.ts";
import { Deployments } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { ApiClient } from "#store/kubernetes/client.ts";
import { pause } from "#support/async.ts";
import { isProblem } from "#support/problem.ts";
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
    ...{ cluster, lock, uploads, signal, log },
    registry: new Registry(podsSettings),
    hasFission: ports.hasFission,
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
        ...{ ...options, invoker, signal, tenants },
        routes: cache,
        rebuilds: backend.rebuilds,
        ownerKind: FunctionJobs,
        declarersIn: (namespace) => declarersIn(cache, namespace),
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
      const reason = language && (await missingBase(backend, language.name));
      return { available: !reason, reason };
    },
  };
}

/** A registry that is slow or away says nothing of a language. */
async function missingBase({ recipes }: PodsBackend, language: LanguageName): Promise<string | undefined> {
  const error = await Promise.race([recipes.baseOf(language).catch((error) => error), pause(2000)]);
  return isProblem(error, "invalid") ? error.message : undefined;
}

/** Where functions answer when the installation has no public URL, and each route gets an Ingress. */
export function ingressUrlOf({ SLESS_INGRESS_HOST: host, SLESS_NAMESPACE: namespace }: Settings): string {
  return `http://${host ?? `sless.${namespace}.svc`}`;
}

export function podsSettingsOf(settings: Settings): PodsSettings {
  const { SLESS_REGISTRY: registry = "" } = settings;
  const base = (language: LanguageName): string => `${repositoryIn(registry, `base-${language}`)}:${VERSION}`;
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
      nodejs: settings.SLESS_NODE_IMAGE ?? base("nodejs"),
      python: settings.SLESS_PYTHON_IMAGE ?? base("python"),
      go: settings.SLESS_GO_IMAGE ?? base("go"),
      php: settings.SLESS_PHP_IMAGE ?? base("php"),
      ruby: settings.SLESS_RUBY_IMAGE ?? base("ruby"),
      perl: settings.SLESS_PERL_IMAGE ?? base("perl"),
    },
    craneImage: settings.SLESS_CRANE_IMAGE,
    buildNamespace: settings.SLESS_BUILD_NAMESPACE,
    buildDiskMb: settings.SLESS_BUILD_DISK_MB,
    buildsAtOnce: settings.SLESS_BUILD_CONCURRENCY,
    buildEnv: mirrorsOf(settings),
    idleMs: settings.SLESS_IDLE_TIMEOUT,
    sweepAfterMs: settings.SLESS_SWEEP_AFTER,
    ingress: settings.SLESS_PUBLIC_URL ? undefined : ingress,
  };
}

/** The variables by which each installer finds the installation's mirror. */
function mirrorsOf(settings: Settings): Record<string, string> {
  const { SLESS_NPM_REGISTRY: npm, SLESS_PIP_INDEX_URL: pip } = settings;
  const { SLESS_GO_PROXY: go, SLESS_COMPOSER_REPOSITORY: composer, SLESS_GEM_MIRROR: gems } = settings;
  return {
    ...(npm && { NPM_CONFIG_REGISTRY: npm }),
    ...(pip && { PIP_INDEX_URL: pip }),
    ...(pip?.startsWith("http:") && { PIP_TRUSTED_HOST: new URL(pip).host }),
    ...(go && { GOPROXY: go }),
    ...(composer && { SLESS_COMPOSER_REPOSITORY: composer }),
    ...(gems && { BUNDLE_MIRROR__RUBYGEMS__ORG: gems }),
  };
}
