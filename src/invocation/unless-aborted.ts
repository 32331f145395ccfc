import { say } from "#support/messages/index.ts";
import type { InvokeRequest, InvokeResult } from "./runner.ts";

/** Sends a call to a remote instance, and releases its slot when the instance is done with it. */
export function holdingSlot<T extends InvokeResult | undefined>(
  call: InvokeRequest,
  release: () => void,
  send: (call: InvokeRequest) => Promise<T>,
): Promise<T> {
  // A serial handler goes on after its caller has left, and only its answer tells when it is free.
  const isSerial = call.capacity?.concurrency === 1;
  const answer = send(isSerial ? { ...call, signal: undefined } : call);
  // Of a WebSocket only the handshake takes a slot.
  answer.then<unknown>((result) => result?.socket ?? result?.settled ?? result?.ended).then(release, release);
  return isSerial ? unlessAborted(answer, call.signal) : answer;
}

/** Stops waiting when the caller aborts, and discards a late response. */
export function unlessAborted<T extends InvokeResult | undefined>(
  answer: Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  if (!signal) return answer;
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      reject(signal.reason);
      answer
        .then(
          (late) =>
            late?.response.body?.cancel() ?? late?.socket?.close({ code: 1001, reason: say("caller_left") }),
        )
        .catch(() => {});
    };
    const settle = (): void => {
      signal.removeEventListener("abort", abort);
      resolve(answer);
    };
    signal.addEventListener("abort", abort);
    answer.then(settle, settle);
  });
}
