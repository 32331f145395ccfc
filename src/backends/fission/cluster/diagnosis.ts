import { buildFailureOf } from "#backends/fission/builds.ts";
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { type ClusterEvent, Events, type Pod, Pods } from "./pods.ts";

const REMEMBER_MS = 2000;
const RECENT_MS = 3 * 60_000;

/** Finds why a function's pods do not run. A storm of failing calls costs one look every few seconds. */
export function diagnostician(store: ObjectStore): (fn: ObjectKey) => Promise<string | undefined> {
  const recent = new Map<string, Promise<string | undefined>>();
  return (fn) => {
    const id = formatKey(fn);
    if (!recent.has(id)) {
      recent.set(
        id,
        diagnose(store, fn).catch(() => undefined),
      );
      setTimeout(() => recent.delete(id), REMEMBER_MS).unref();
    }
    return recent.get(id) ?? Promise.resolve(undefined);
  };
}

async function diagnose(store: ObjectStore, key: ObjectKey): Promise<string | undefined> {
  const { namespace } = key;
  const fn = await store.get(Functions, key);
  if (!fn) return undefined;
  const name = fn.spec.package.packageref?.name;
  const pkg = name ? await store.get(Packages, { namespace, name }) : undefined;
  const buildFailure = pkg && buildFailureOf(pkg);
  if (buildFailure) return buildFailure;

  const environment = fn.spec.environment.name;
  const { items } = await store.list(Pods, {
    namespace,
    labels: environment ? { environmentName: environment } : { functionName: key.name },
  });
  // Its own pods, and those of the pool that it would take the next one from.
  const pods = items.filter(({ metadata }) => (metadata.labels?.functionName ?? key.name) === key.name);
  return (
    pods.map(podFailureOf).find(Boolean) ??
    quotaFailureOf((await store.list(Events, { namespace })).items, [key.name, environment])
  );
}

export function podFailureOf({ status }: Pod): string | undefined {
  for (const { image, state, lastState } of [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
  ]) {
    const ended = state?.terminated ?? lastState?.terminated;
    const waiting = state?.waiting?.reason ?? "";
    if (ended?.reason === "OOMKilled")
      return "The function ran out of memory (OOMKilled). Raise memory_mb, or the Environment's memory limit.";
    if (/ImagePull|InvalidImageName/.test(waiting))
      return `The image ${image} cannot be pulled (${waiting}).`;
    if (waiting === "CrashLoopBackOff")
      return `The function's container keeps ending, with code ${ended?.exitCode} (CrashLoopBackOff).`;
  }
  const unschedulable = status?.conditions?.some(({ reason }) => reason === "Unschedulable");
  return unschedulable ? "The cluster has no room for the function's pod (Unschedulable)." : undefined;
}

/** A pod that the quota or the limit range refuses never appears, so only an event tells of it. */
export function quotaFailureOf(events: ClusterEvent[], names: (string | undefined)[]): string | undefined {
  const refusal = events.findLast(
    ({ reason, involvedObject, lastTimestamp = "" }) =>
      reason === "FailedCreate" &&
      names.some((name) => name && involvedObject.name?.includes(name)) &&
      Date.now() - Date.parse(lastTimestamp) < RECENT_MS,
  );
  return refusal && `The function's pod was refused: ${refusal.message?.replace(/^.*is forbidden: /, "")}`;
}
