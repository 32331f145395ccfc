import { type Environment, Environments, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import type { Language } from "#languages/index.ts";
import { launcherFor } from "#languages/servers/launcher.ts";
import { isPlatformMade, labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, ObjectKey } from "#store/store.ts";
import { parseQuantity } from "#support/quantity.ts";
import type { DeployTarget } from "./deploy-target.ts";

/** Long enough for calls in flight to end when a pod is retired. */
const GRACE_PERIOD_SEC = 30;
const BUILDER_MEMORY_MB = 1024;
const LAUNCHER = "sless-launcher";

/** Pooled pods take their memory from the Environment, so there is one for each language and size, and another for servers. */
export function environmentFor(
  namespace: string,
  language: Language,
  { memoryMb, maxMemoryMb = BUILDER_MEMORY_MB }: { memoryMb: number; maxMemoryMb?: number },
): Environment {
  const name = `sless-${language.name}${language.runsServers ? "-server" : ""}-${memoryMb}`;
  return {
    metadata: {
      namespace,
      name,
      labels: { [labels.madeBy]: PLATFORM },
    },
    spec: {
      version: language.environmentVersion,
      runtime: {
        image: language.image,
        container: language.runsServers && launcherContainer(name, language),
      },
      builder: language.builderImage
        ? {
            image: language.builderImage,
            command: language.buildCommand,
            container: builderContainer(maxMemoryMb),
          }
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

/** Removes an Environment that the platform made, unless a Function or a Package still names it. */
export function releaseEnvironment(
  { store, lock }: Pick<DeployTarget, "store" | "lock">,
  key: ObjectKey,
): Promise<void> {
  const { namespace, name } = key;
  return lock.run(namespace, async () => {
    for (const kind of [Functions, Packages] as const) {
      const { items } = await store.list<ApiObject & { spec: { environment: { name?: string } } }>(kind, {
        namespace,
      });
      // Newer Fission holds a deleted Function back for a moment, and nobody would come by again.
      const users = items.filter(({ metadata }) => !metadata.deletionTimestamp);
      if (users.some((user) => user.spec.environment.name === name)) return;
    }
    const environment = await store.get(Environments, key);
    if (environment && isPlatformMade(environment)) await store.delete(Environments, key);
  });
}
