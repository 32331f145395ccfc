// Sends a call with `node:http`: any call over TCP, and a WebSocket's handshake over a unix socket too.
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
// This is the package `ws`. Under that name Bun supplies its own, which cuts off the body of a refusal.
import { WebSocket } from "ws-node";
import { canHaveBody, headersOf, sendRequest } from "#support/http-client.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { FunctionSocket } from "./function-socket.ts";
import { withoutHopByHop } from "./hop-by-hop.ts";
import type { InvokeRequest, InvokeResult } from "./runner.ts";

export type HttpResult = Pick<InvokeResult, "response" | "socket" | "ended">;

export const BROKE_OFF = "The function broke off its answer";

/** The function answered, but with no valid handshake. */
export class HandshakeError extends Problem {
  constructor({ message }: Error) {
    super("bad_gateway", `The function's WebSocket handshake is not valid: ${message}.`);
  }
}

export async function callOverHttp(url: URL, call: InvokeRequest): Promise<HttpResult> {
  return call.webSocket ? openWebSocket(url, call) : resultOf(await sendRequest(url, call), call);
}

export function openWebSocket(url: URL, call: InvokeRequest, connect?: () => Socket): Promise<HttpResult> {
  const { webSocket, signal } = call;
  signal?.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<HttpResult>();
  const connection = new WebSocket(url, webSocket?.protocols, {
    headers: Object.fromEntries(call.headers),
    maxPayload: webSocket?.maxMessageBytes,
    perMessageDeflate: false,
    ...(connect && { createConnection: connect }),
  });
  const abort = (): void => connection.terminate();
  signal?.addEventListener("abort", abort);
  let headers: Headers | undefined;
  connection
    .on("error", (error) => reject(headers ? new HandshakeError(error) : error))
    .once("upgrade", (message) => {
      headers = withoutHopByHop(headersOf(message));
    })
    .once("unexpected-response", (request, message) => {
      message.once("close", () => request.destroy());
      resolve(resultOf(message, call));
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
async function resultOf(message: IncomingMessage, { method, signal }: InvokeRequest): Promise<HttpResult> {
  const init = { status: message.statusCode, headers: withoutHopByHop(headersOf(message)) };
  const { promise: ended, resolve: end } = Promise.withResolvers<Problem | undefined>();
  const brokeOff = (): Problem | undefined => {
    if (!signal?.aborted) return new Problem("bad_gateway", `${BROKE_OFF}: it failed, or ran out of time.`);
    return isProblem(signal.reason) ? signal.reason : undefined;
  };
  message
    .on("error", () => end(brokeOff()))
    .once("close", () => end(message.complete ? undefined : brokeOff()));

  if (!canHaveBody(method, message.statusCode ?? 0)) {
    message.resume();
    return { response: new Response(null, init) };
  }
  if (!message.complete) await nextTurn();
  if (message.complete) return { response: new Response(Buffer.concat(await message.toArray()), init) };

  const chunks = message[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel(reason) {
      end(isProblem(reason) ? reason : undefined);
      message.destroy();
    },
  });
  return { response: new Response(body, init), ended };
}
