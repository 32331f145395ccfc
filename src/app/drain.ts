import type { Invoker } from "#invocation/invoker.ts";
import { waitUntil } from "#support/async.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Listener } from "./listener.ts";

export interface Draining {
  invoker: Invoker;
  /** Closes the WebSockets, which would otherwise outlast any drain. */
  closeSockets(): void;
  /** Starts no more async calls, and gives those under way this long to end. */
  drainAsyncCalls(graceMs: number): Promise<void>;
}

/** Goes on serving for `delayMs`, and then gives the calls under way `timeoutMs` to end, with the work after them. */
export async function drain(
  { invoker, closeSockets, drainAsyncCalls }: Draining,
  listeners: Listener[],
  { delayMs, timeoutMs }: { delayMs: number; timeoutMs: number },
): Promise<void> {
  const cause = say("call_cut_by_shutdown", { seconds: timeoutMs / 1000 });
  const deadline = performance.now() + delayMs + timeoutMs;
  invoker.shutdown = { deadline, cause: new Problem("unavailable", cause) };
  const asyncCalls = drainAsyncCalls(delayMs + timeoutMs);
  await Promise.all(listeners.map((listener) => listener.drain(delayMs)));
  closeSockets();
  await Promise.all([...listeners.map((listener) => listener.close(deadline)), asyncCalls]);
  await waitUntil(() => !invoker.hasLaterWork, deadline - performance.now());
}
