import { isDeepStrictEqual } from "node:util";
import {
  type Environment,
  Environments,
  type FissionFunction,
  Functions,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import type { Language } from "#languages/index.ts";
import { reloadCommand } from "#languages/reload-hook.ts";
import { launcherFor } from "#languages/servers/launcher.ts";
import { isPlatformMade, labels, PLATFORM } from "#store/labels.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { ensure, modify } from "#store/writes.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { parseQuantity } from "#support/quantity.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { imagesOf } from "./images.ts";

/** Long enough for calls in flight to end when a pod is retired. */
const GRACE_PERIOD_SEC = 30;
const BUILDER_MEMORY_MB = 1024;
const LAUNCHER = "sless-launcher";

/**
 * Pooled pods take their memory from the Environment, so there is one for each language and size, and another for servers.
 * Its name stands for its images too, so that other images leave what is deployed as it is.
 */
export function environmentFor(
  namespace: string,
  language: Language,
  options: { memoryMb: number } & Pick<DeployTarget, "maxMemoryMb" | "images">,
): Environment {
  const { memoryMb, maxMemoryMb = BUILDER_MEMORY_MB } = options;
  const { runtime, builder } = imagesOf(language, options.images);
  const kind = language.runsServers ? `${language.name}-server` : language.name;
  const name = `sless-${kind}-${memoryMb}-${sha256Hex(`${runtime} ${builder}`).slice(0, 6)}`;
  return {
    metadata: {
      namespace,
      name,
      labels: { [labels.madeBy]: PLATFORM },
    },
    spec: {
      version: language.environmentVersion,
      runtime: {
        image: runtime,
        container: language.runsServers && launcherContainer(name, language),
      },
      builder: builder
        ? { image: builder, command: language.buildCommand, container: builderContainer(maxMemoryMb) }
        : undefined,
      poolsize: 1,
      terminationGracePeriod: GRACE_PERIOD_SEC,
      // Most functions idle, so they reserve little and many fit on a node.
      resources: {
        requests: { cpu: "25m", memory: `${Math.min(memoryMb, 64)}Mi` },
        limits: { memory: `${memoryMb}Mi` },
      },
    },
  };
}

/** The launcher takes the place of the image's own server, which in PHP would load nothing before a call of "/". */
function launcherContainer(name: string, language: Language): Record<string, unknown> {
  // Kubernetes would expand $(NAME), and make one $ of two.
  const script = launcherFor(language.name).replaceAll("$", () => "$$");
  return { name, command: ["/bin/sh", "-c", script, LAUNCHER, "fission"] };
}

/**
 * Fission has a pod's code loaded only once, so after a crash its container would refuse every call. With this hook it
 * loads the code again, and the pod is not ready until then. The launcher does that by itself.
 */
export function withRestartHook(environment: Environment, functionName: string): Environment {
  const { metadata, spec } = environment;
  if (runsServers(environment)) return environment;
  const command = reloadCommand(spec.version, functionName);
  const container = { name: metadata.name, lifecycle: { postStart: { exec: { command } } } };
  return { metadata, spec: { ...spec, runtime: { ...spec.runtime, container } } };
}

/** Whether its pods run a `start_command`. */
export function runsServers({ spec }: Environment): boolean {
  const command = spec.runtime.container?.command;
  return Array.isArray(command) && command.includes(LAUNCHER);
}

/** A compiler needs more than the default of a tenant's namespace. */
function builderContainer(maxMemoryMb: number): Record<string, unknown> {
  const limits = { memory: `${Math.min(BUILDER_MEMORY_MB, maxMemoryMb)}Mi` };
  return { name: "builder", resources: { requests: { cpu: "25m", memory: "32Mi" }, limits } };
}

export function memoryMbOf({ spec }: { spec: Pick<Environment["spec"], "resources"> }): number | undefined {
  const bytes = parseQuantity(spec.resources?.limits?.memory ?? "");
  return bytes && Math.round(bytes / 2 ** 20);
}

/** Makes the Environment, or else corrects what an upgrade, a release or somebody's edit has changed. */
export async function provideEnvironment(store: ObjectStore, wanted: Environment): Promise<void> {
  const stored = await ensure(store, Environments, wanted);
  if (!isPlatformMade(stored))
    throw new Problem("already_exists", coded("environment_name_taken", { key: formatKey(stored.metadata) }));
  const { resources, runtime, builder } = wanted.spec;
  const present = stored.spec.builder?.image ? stored.spec.builder : undefined;
  const hasScripts = ["command", "lifecycle"].every((field) =>
    isDeepStrictEqual(stored.spec.runtime.container?.[field], runtime.container?.[field]),
  );
  // Any write replaces the Environment's pods.
  if (memoryMbOf(stored) === memoryMbOf(wanted) && hasScripts && (present || !builder)) return;
  const container = { ...stored.spec.runtime.container, ...runtime.container };
  await store.update(Environments, {
    ...stored,
    spec: {
      ...stored.spec,
      resources,
      runtime: { ...stored.spec.runtime, container },
      builder: present ?? builder,
    },
  });
}

/**
 * Removes an Environment that the platform made, unless a Function or a Package still names it. One that is left only
 * for rollbacks loses its builder, whose pod would count against the quota.
 */
export function releaseEnvironment(
  { store, lock }: Pick<DeployTarget, "store" | "lock">,
  key: ObjectKey,
): Promise<void> {
  const { namespace, name } = key;
  // Newer Fission holds a deleted Function back for a moment, and nobody would come by again.
  const isUser = ({ metadata, spec }: FissionFunction | Package): boolean =>
    !metadata.deletionTimestamp && spec.environment.name === name;
  return lock.run(namespace, async () => {
    const environment = await store.get(Environments, key);
    if (!environment || !isPlatformMade(environment)) return;
    if ((await store.list(Functions, { namespace })).items.some(isUser)) return;
    const packages = (await store.list(Packages, { namespace })).items.filter(isUser);
    if (packages.length === 0) await store.delete(Environments, key);
    else if (environment.spec.builder?.image && packages.every(isPastVersion))
      await modify(store, Environments, key, ({ spec }) => delete spec.builder);
  });
}

function isPastVersion(pkg: Package): boolean {
  return isPlatformMade(pkg) && !pkg.metadata.labels?.[labels.deploying];
}
