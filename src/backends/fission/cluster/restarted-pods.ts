import { type Pod, Pods } from "#store/pods.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { pause } from "#support/async.ts";
import type { Background } from "#support/log.ts";

/** A storm of failing calls costs one look in this time. */
const REMEMBER_MS = 1000;
/** By then the kubelet has restarted a container that crashed, and its last lines have been read. */
const SECOND_LOOK_MS = 20_000;
/** The executor hands a deleted pod out until its watch has told it, and the caller may try again at once. */
const EXECUTOR_LAG_MS = 250;

/** Deletes the pods that a crash has left useless, which Fission would keep. It replaces them as calls need them. */
export class RestartedPods {
  readonly #recent = new Map<string, Promise<void>>();
  readonly #scheduled = new Set<string>();

  constructor(private readonly options: Background & { store: ObjectStore }) {}

  /** It never fails. */
  noteFailure(fn: ObjectKey): Promise<void> {
    return this.#recent.getOrInsertComputed(formatKey(fn), (id) => {
      setTimeout(() => this.#recent.delete(id), REMEMBER_MS).unref();
      if (!this.#scheduled.has(id)) void this.#lookAgain(id, fn).catch(() => {});
      return this.#remove(fn);
    });
  }

  async #lookAgain(id: string, fn: ObjectKey): Promise<void> {
    this.#scheduled.add(id);
    await pause(SECOND_LOOK_MS, this.options.signal);
    this.#scheduled.delete(id);
    await this.#remove(fn);
  }

  async #remove({ namespace, name }: ObjectKey): Promise<void> {
    const { store, log, signal } = this.options;
    try {
      const { items } = await store.list(Pods, { namespace, labels: { functionName: name } });
      const useless = items.filter(isUseless);
      for (const { metadata } of useless) await store.delete(Pods, metadata);
      if (useless.length > 0) await pause(EXECUTOR_LAG_MS, signal);
    } catch (error) {
      log.warn({ err: error, namespace, function: name }, "Could not remove the pods that have crashed");
    }
  }
}

/**
 * A restarted container has no code loaded, unless it has our hook or launcher. A pooled pod is useless even then,
 * since the executor forgets one that it has seen unready, and never removes it.
 */
function isUseless({ metadata, spec, status }: Pod): boolean {
  const runtime = spec.containers.find(({ name }) => name !== "fetcher");
  const hasRestarted = status?.containerStatuses?.some(
    ({ name, restartCount = 0 }) => name === runtime?.name && restartCount > 0,
  );
  if (!hasRestarted || metadata.deletionTimestamp) return false;
  return metadata.labels?.executorType === "poolmgr" || !(runtime?.lifecycle?.postStart || runtime?.command);
}
