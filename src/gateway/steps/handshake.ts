// The handshake with a caller who asks for a WebSocket (RFC 6455, section 4.2).
import { Upgrade } from "#gateway/websockets/bridge.ts";
import type { IndexedFunction } from "#invocation/function-index.ts";
import type { FunctionSocket } from "#invocation/function-socket.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import type { SizeLimit } from "#support/bodies.ts";
import { Problem } from "#support/problem.ts";

const KEY = /^[+/\dA-Za-z]{22}==$/;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
/** Each hop has a handshake of its own. */
const OWN_HEADERS = ["key", "version", "extensions", "protocol", "accept"].map(
  (name) => `sec-websocket-${name}`,
);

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

  const protocols = headers.get("sec-websocket-protocol")?.split(/[ \t]*,[ \t]*/) ?? [];
  if (!KEY.test(key) || headers.get("sec-websocket-version") !== "13")
    throw new Problem(
      "bad_request",
      "A WebSocket needs a valid Sec-WebSocket-Key, and Sec-WebSocket-Version 13.",
    );
  if (!protocols.every((name) => TOKEN.test(name)))
    throw new Problem("bad_request", "Sec-WebSocket-Protocol must be a list of names, separated by commas.");
  for (const name of OWN_HEADERS) headers.delete(name);
  return { protocols: [...new Set(protocols)], maxMessageBytes: limit.bytes };
}

/** The caller gets the function's own headers, such as its cookies, and the subprotocol that it chose. */
export function upgradeTo(socket: FunctionSocket, headers: Headers): Upgrade {
  const { protocol } = socket.connection;
  for (const name of [...OWN_HEADERS, "content-length", "date"]) headers.delete(name);
  if (protocol) headers.set("sec-websocket-protocol", protocol);
  return new Upgrade(headers, socket);
}
