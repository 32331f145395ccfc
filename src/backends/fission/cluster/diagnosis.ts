import { buildFailureOf } from "#backends/fission/builds.ts";
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { Events, Pods, podFailureOf, quotaFailureOf } from "#store/pods.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { pause } from "#support/async.ts";
import { say } from "#support/messages/index.ts";

const REMEMBER_MS = 2000;
/** The kubelet takes a moment to say why a container ended. */
const KUBELET_DELAY_MS = 4000;
const LOOK_MS = 400;
/** A pool's name has this much of its Environment's. */
const NAME_IN_POOL = 18;

/** Finds why a function's pods do not run. A storm of failing calls costs one look every few seconds. */
export function diagnostician(store: ObjectStore): (fn: ObjectKey) => Promise<string | undefined> {
  const recent = new Map<string, Promise<string | undefined>>();
  return (fn) =>
    recent.getOrInsertComputed(formatKey(fn), (id) => {
      setTimeout(() => recent.delete(id), REMEMBER_MS).unref();
      return diagnose(store, fn).catch(() => undefined);
    });
}

/** Finds how one of a function's containers has just ended. The calls that it had share one look. */
export function crashExplainer(store: ObjectStore): (fn: ObjectKey) => Promise<string | undefined> {
  const pending = new Map<string, Promise<string | undefined>>();
  return (fn) =>
    pending.getOrInsertComputed(formatKey(fn), (id) =>
      explainCrash(store, fn)
        .catch(() => undefined)
        .finally(() => pending.delete(id)),
    );
}

async function explainCrash(store: ObjectStore, { namespace, name }: ObjectKey): Promise<string | undefined> {
  const since = Date.now() - KUBELET_DELAY_MS;
  for (let waited = 0; waited < KUBELET_DELAY_MS; waited += LOOK_MS) {
    await pause(LOOK_MS);
    const { items } = await store.list(Pods, { namespace, labels: { functionName: name } });
    const ended = items
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .flatMap(({ status }) => status?.containerStatuses ?? [])
      .map(({ state, lastState }) => state?.terminated ?? lastState?.terminated)
      .find((each) => Date.parse(each?.finishedAt ?? "") >= since);
    if (ended?.reason === "OOMKilled") return say("pod_out_of_memory");
    if (ended) return say("pod_process_ended", { code: ended.exitCode });
  }
  return undefined;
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
    quotaFailureOf((await store.list(Events, { namespace })).items, [
      key.name,
      environment?.slice(0, NAME_IN_POOL),
    ])
  );
}
