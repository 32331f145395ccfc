// Sends a call with `node:http`: any call over TCP, and a WebSocket's handshake over a unix socket too.

import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
// This is the package `ws`. Under that name Bun supplies its own, which cuts off the body of a refusal.
import { WebSocket } from "ws-node";
import { ConnectTimeout, failIfPeerDies, isPeerLost } from "#support/dead-peers.ts";
import { canHaveBody, type Exchange, headersOf, sendRequest } from "#support/http-client.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, Problem, systemCodeOf } from "#support/problem.ts";
import { FunctionSocket } from "./function-socket.ts";
import { withoutHopByHop } from "./hop-by-hop.ts";
import type { InvokeRequest, InvokeResult } from "./runner.ts";

export type HttpResult = Pick<InvokeResult, "response" | "socket" | "ended">;

/** The function answered, but with no valid handshake. */
export class HandshakeError extends Problem {
  constructor({ message }: Error) {
    super("bad_gateway", say("bad_websocket_handshake", { cause: message }));
  }
}

/** Within a cluster. It leaves time for a lost first packet to be sent again. */
export const CONNECT_TIMEOUT_MS = 2000;

/** Whether the call failed before any process could see it, and so may be sent again. */
export function isUnsent(error: unknown): boolean {
  return (
    error instanceof ConnectTimeout ||
    systemCodeOf(error) === "ECONNREFUSED" ||
    (Object(error).syscall === "connect" && isPeerLost(error))
  );
}

export async function callOverHttp(url: URL, call: InvokeRequest): Promise<HttpResult> {
  if (call.webSocket) return openWebSocket(url, call);
  return resultOf(await sendRequest(url, { ...call, connectTimeoutMs: CONNECT_TIMEOUT_MS }), call);
}

export function openWebSocket(url: URL, call: InvokeRequest, connect?: () => Socket): Promise<HttpResult> {
  const { webSocket, signal } = call;
  signal?.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<HttpResult>();
  const connection = new WebSocket(url, {
    headers: Object.fromEntries(call.headers),
    maxPayload: webSocket?.maxMessageBytes,
    perMessageDeflate: false,
    ...(connect && { createConnection: connect }),
    finishRequest(request) {
      if (!connect) failIfPeerDies(request, CONNECT_TIMEOUT_MS);
      request.end();
    },
  });
  const abort = (): void => connection.terminate();
  signal?.addEventListener("abort", abort);
  let headers: Headers | undefined;
  connection
    .on("error", (error) => reject(headers ? new HandshakeError(error) : error))
    .once("upgrade", (message) => {
      headers = withoutHopByHop(headersOf(message));
      // The caller judges the subprotocol. `ws` would refuse a function that chooses none, which RFC 6455 allows.
      delete message.headers["sec-websocket-protocol"];
    })
    .once("unexpected-response", (request, message) => {
      message.once("close", () => request.destroy());
      resolve(resultOf({ message, sent: Promise.resolve() }, call));
    })
    .once("open", () => {
      signal?.removeEventListener("abort", abort);
      const socket = new FunctionSocket(connection);
      const ended = socket.closed.then(({ failure }) => failure);
      resolve({ response: new Response(null, { status: 101, headers }), socket, ended });
    });
  return promise;
}

/** A body that arrives with its head is passed on as bytes, which keeps its Content-Length. */
async function resultOf({ message, sent }: Exchange, { method, signal }: InvokeRequest): Promise<HttpResult> {
  if (message.statusCode === 101) {
    message.destroy();
    throw new Error(say("switched_protocols"));
  }
  const init = { status: message.statusCode, headers: withoutHopByHop(headersOf(message)) };
  // A webhook may answer 202 first and read afterwards, and Bun drops the caller's body once the caller is answered.
  const delivered = (init.status ?? 0) < 400 ? sent : undefined;
  const { promise: ended, resolve: end } = Promise.withResolvers<Problem | undefined>();
  const brokeOff = (): Problem | undefined => {
    if (!signal?.aborted) return new Problem("bad_gateway", coded("answer_broken_off_or_late"));
    return isProblem(signal.reason) ? signal.reason : undefined;
  };
  message
    .on("error", () => end(brokeOff()))
    .once("close", () => end(message.complete ? delivered?.then(() => undefined) : brokeOff()));

  if (!canHaveBody(method, message.statusCode ?? 0)) {
    message.resume();
    await delivered;
    return { response: new Response(null, init) };
  }
  if (!message.complete) await nextTurn();
  if (message.complete) {
    const [chunks] = await Promise.all([message.toArray(), delivered]);
    return { response: new Response(Buffer.concat(chunks), init) };
  }

  const chunks = message[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (!done) return controller.enqueue(value);
      await delivered;
      controller.close();
    },
    cancel(reason) {
      end(isProblem(reason) ? reason : undefined);
      message.destroy();
    },
  });
  return { response: new Response(body, init), ended };
}
