import { setTimeout as sleep } from "node:timers/promises";

/** Waits, or fails with the signal's reason as soon as it aborts. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  // Node fails with an AbortError of its own, which would hide that a deadline has passed.
  return sleep(milliseconds, undefined, { signal }).catch((error) => Promise.reject(signal?.reason ?? error));
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve()),
  );
}

export function withDeadline(signal: AbortSignal, milliseconds: number): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout(milliseconds)]);
}

/** The delay before the next try: it doubles with each failure, up to a ceiling. */
export function backoff(failures: number, firstMs: number, mostMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), mostMs);
}

/** Polls until `isDone` is true. Returns false on timeout. */
export async function waitUntil(
  isDone: () => boolean | Promise<boolean>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let attempt = 1; !(await isDone()); attempt++) {
    if (performance.now() >= deadline) return false;
    await pause(backoff(attempt, 5, 500), signal);
  }
  return true;
}

/** Runs work one piece at a time for each key. */
export interface Lock {
  run<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** Like `run`, but returns undefined at once if the key is held. */
  tryRun<T>(key: string, work: () => Promise<T>): Promise<T | undefined>;
}

/** An in-process lock, granted in order of arrival. */
export class KeyedLock implements Lock {
  readonly #tails = new Map<string, Promise<unknown>>();

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(work);
    const tail = result.catch(() => {});
    this.#tails.set(key, tail);
    try {
      return await result;
    } finally {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    }
  }

  async tryRun<T>(key: string, work: () => Promise<T>): Promise<T | undefined> {
    return this.#tails.has(key) ? undefined : this.run(key, work);
  }
}

/** Runs the work on the first call, and gives every call its result. A failure is tried again. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}

/** Tries again after each failure for which `delayAfter` gives a delay in milliseconds. */
export async function retry<T>(
  work: () => Promise<T>,
  delayAfter: (error: unknown, failures: number) => number | false,
  signal?: AbortSignal,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await work();
    } catch (error) {
      const delay = delayAfter(error, failures);
      if (delay === false) throw error;
      await pause(delay, signal);
    }
  }
}

export async function mapInBatches<T, R>(
  items: T[],
  size: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += size)
    results.push(...(await Promise.all(items.slice(at, at + size).map(work))));
  return results;
}
