/** How many calls a function can have under way. */
export interface Capacity {
  /** In one instance. */
  concurrency: number;
  maxScale: number;
  /** The function's timeout, which is also the longest that a call waits for an instance. */
  timeoutMs: number;
}

/** What an instance takes at once, unless its runtime is serial or its owner says otherwise. */
export const MANY_CALLS = 1000;

const USUAL_PREFETCH = 10;

/** How many messages a function gets at once: enough to use every instance, and none that would have to wait. */
export function prefetchFor({ concurrency = MANY_CALLS, maxScale = 1 }: Partial<Capacity> = {}): number {
  return Math.min(concurrency * Math.max(maxScale, 1), Math.max(USUAL_PREFETCH, maxScale));
}
