// The handshake with a caller who asks for a WebSocket (RFC 6455, section 4.2).

import { Refusal } from "#gateway/refusal.ts";
import { Upgrade } from "#gateway/websockets/bridge.ts";
import type { IndexedFunction } from "#invocation/function-index.ts";
import type { FunctionSocket } from "#invocation/function-socket.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import type { SizeLimit } from "#support/bodies.ts";
import { say } from "#support/messages/index.ts";

const KEY = /^[+/\dA-Za-z]{22}==$/;
const VERSION = "13";
/** Each hop has a handshake of its own. Only the subprotocol is between the caller and the function. */
const OWN_HEADERS = ["key", "version", "extensions", "accept"].map((name) => `sec-websocket-${name}`);

/** Returns nothing for an ordinary request, and for a handler that cannot have a socket, which gets a plain GET. */
export function webSocketRequestOf(
  { method, headers: sent }: Request,
  headers: Map<string, string>,
  fn: IndexedFunction | undefined,
  limit: SizeLimit,
): InvokeRequest["webSocket"] {
  const key = headers.get("sec-websocket-key");
  if (key === undefined || method !== "GET" || sent.get("upgrade")?.toLowerCase() !== "websocket")
    return undefined;
  if (fn?.style && fn.style !== "http" && fn.style !== "asgi") return undefined;

  if (!KEY.test(key) || headers.get("sec-websocket-version") !== VERSION) {
    const message = say("bad_websocket_request", { version: VERSION });
    throw new Refusal("bad_request", message, { "sec-websocket-version": VERSION });
  }
  for (const name of OWN_HEADERS) headers.delete(name);
  return { maxMessageBytes: limit.bytes };
}

/** The caller gets the function's own headers, such as its cookies. */
export function upgradeTo(socket: FunctionSocket, headers: Headers, request: Request): Upgrade {
  for (const name of [...OWN_HEADERS, "content-length", "date"]) headers.delete(name);
  // Where the function has chosen no subprotocol, Bun would choose the first that the request offers.
  request.headers.delete("sec-websocket-protocol");
  return new Upgrade(headers, socket);
}
