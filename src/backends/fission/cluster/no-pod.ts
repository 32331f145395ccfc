import type { InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { waitedTooLong } from "#invocation/wait-queue.ts";
import { backoff, pause } from "#support/async.ts";

const COMPONENT_HEADER = "x-fission-component";
const NO_ROOM = 429;
/** Each try uses up a pod of the pool. */
const START_ATTEMPTS = 3;
/** The router gives a start only the function's timeout, which may be shorter than this. */
const START_RETRY_MS = 30_000;
const START_PAUSE_MS = 1000;

/**
 * Sends a call again for which Fission found no pod, as its router says from 1.27. A new pod may be given the code
 * before network policies let it fetch that. Earlier routers try again themselves.
 */
export async function untilSentToPod<T extends InvokeResult>(
  send: () => Promise<T>,
  { capacity, signal }: InvokeRequest,
): Promise<T> {
  // A plain function behaves as it does on Fission.
  if (!capacity) return send();
  const started = performance.now();
  for (let [attempt, failedStarts] = [1, 0]; ; attempt++) {
    const result = await send();
    if (!isExecutorsFailure(result.response)) return result;
    const waitedMs = performance.now() - started;
    const isFull = result.response.status === NO_ROOM;
    if (!isFull && !mayStartAgain(++failedStarts, waitedMs)) return result;
    await result.response.arrayBuffer();
    if (isFull && waitedMs >= capacity.timeoutMs) throw waitedTooLong(capacity.timeoutMs, "full");
    await pause(isFull ? backoff(attempt, 10, 500) : START_PAUSE_MS, signal);
  }
}

function mayStartAgain(failures: number, waitedMs: number): boolean {
  return failures < START_ATTEMPTS && waitedMs < START_RETRY_MS;
}

function isExecutorsFailure({ ok, headers }: Response): boolean {
  return !ok && headers.get(COMPONENT_HEADER) === "executor";
}
