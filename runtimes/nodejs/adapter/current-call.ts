// Follows a call through the callbacks and promises that it starts.
import { createHook, executionAsyncResource } from "node:async_hooks";
import type { Call } from "./call.ts";

const CALL = Symbol("call");

type Resource = { [CALL]?: Call };

/**
 * A pool keeps these for later calls, whose callbacks they then run. AsyncLocalStorage would give those to the call
 * that opened the connection, which is why it is not used.
 */
const SHARED = new Set(["TCPWRAP", "TLSWRAP", "UDPWRAP", "HTTP2SESSION", "WORKER", "MESSAGEPORT"]);

export function followCalls(): void {
  createHook({
    init(_id, type, _trigger, resource: Resource) {
      const call = currentCall();
      if (call && (type === "PROMISE" || !SHARED.has(type))) resource[CALL] = call;
    },
  }).enable();
}

export function currentCall(): Call | undefined {
  return (executionAsyncResource() as Resource)[CALL];
}

/** Call this in the server's listener. It holds for the request's later events too, until the connection's next request. */
export function enterCall(call: Call | undefined): void {
  (executionAsyncResource() as Resource)[CALL] = call;
}
