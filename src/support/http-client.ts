import * as http from "node:http";
import * as https from "node:https";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { failIfPeerDies } from "./dead-peers.ts";
import { systemCodeOf } from "./problem.ts";

/** A request's body that is not in memory. */
export interface BodyStream {
  /** Unknown for a body that is still arriving in chunks. */
  readonly length: number | undefined;
  /**
   * A client calls this only once it is connected, since a body that is still arriving can be read only once. A chunk
   * is valid only until the next is asked for.
   */
  read(): AsyncGenerator<Uint8Array>;
  /** How long reading has waited for the body's sender. */
  readonly waitedMs?: number;
}

export interface OutgoingRequest {
  method: string;
  headers: Iterable<[name: string, value: string]>;
  body?: Uint8Array | BodyStream;
  signal?: AbortSignal;
  tls?: Bun.TLSOptions;
  /** Gives the request a connection of its own instead of a pooled one, as a watch needs. */
  longLived?: boolean;
  /** The request then fails with `ConnectTimeout`. */
  connectTimeoutMs?: number;
}

export interface Exchange {
  message: http.IncomingMessage;
  /** Resolves when the whole request has been sent, or no more of it can be. */
  sent: Promise<unknown>;
}

const ignoringBrokenPipe = new WeakSet<Socket>();

/**
 * A request on a connection whose peer has died cannot be sent again, while one that gets no connection can. So a
 * connection is used again only if its peer was there a moment ago.
 */
const pooling = { keepAlive: true, timeout: 1000 };
const agents = { "http:": new http.Agent(pooling), "https:": new https.Agent(pooling) };

/**
 * Sends a request over TCP, unchanged and only once. Bun's `fetch` runs at most 256 requests at a time in a
 * process, so slow calls and watches would stall all others. It also resends a request whose connection broke.
 */
export function sendRequest(url: URL, request: OutgoingRequest): Promise<Exchange> {
  const { method, headers, body, signal, tls: { serverName, ...certificates } = {} } = request;
  const [client, pool] = url.protocol === "https:" ? [https, agents["https:"]] : [http, agents["http:"]];
  const tls = { ...certificates, servername: serverName } as https.RequestOptions;
  const options = {
    ...tls,
    method,
    signal,
    agent: !request.longLived && pool,
    headers: framed(headers, body),
  };
  return new Promise((resolve, reject) => {
    const outgoing = client
      .request(url, options, (message) => resolve({ message, sent }))
      .on("error", reject);
    failIfPeerDies(outgoing, request.connectTimeoutMs);
    const sent = new Promise((done) => outgoing.once("finish", done).once("close", done));
    outgoing.once("upgrade", (_, socket) => {
      socket.destroy();
      reject(new Error("The server switched protocols unasked."));
    });
    if (!body || body instanceof Uint8Array) outgoing.end(body);
    else sendOnceConnected(outgoing, body);
  });
}

function sendOnceConnected(outgoing: http.ClientRequest, body: BodyStream): void {
  const send = (): void => {
    outgoing.flushHeaders();
    writeAll(outgoing, body).catch((error) => outgoing.destroy(error));
  };
  outgoing.once("socket", (socket) => {
    ignoreBrokenPipe(socket);
    if (socket.connecting) socket.once("connect", send);
    else send();
  });
}

async function writeAll(outgoing: http.ClientRequest, body: BodyStream): Promise<void> {
  for await (const bytes of body.read()) {
    if (await new Promise<unknown>((resolve) => outgoing.write(bytes, (error) => resolve(error)))) return;
  }
  outgoing.end();
}

/**
 * A server may refuse and close before it has read the body. A write that then fails would destroy the socket with the
 * answer unread, so it is made to seem to succeed. The socket's reading side still reports the closure.
 */
function ignoreBrokenPipe(socket: Socket): void {
  if (ignoringBrokenPipe.has(socket)) return;
  ignoringBrokenPipe.add(socket);
  const ignoring = (done: (error?: Error | null) => void) => (error?: Error | null) =>
    done(["EPIPE", "ECONNRESET"].includes(systemCodeOf(error) ?? "") ? null : error);
  const { _write: write, _writev: writeMany } = socket;
  socket._write = (chunk, encoding, done) => write.call(socket, chunk, encoding, ignoring(done));
  socket._writev = writeMany && ((chunks, done) => writeMany.call(socket, chunks, ignoring(done)));
}

/** Like `sendRequest`, with the answer as a `Response`. */
export async function relay(url: URL, request: OutgoingRequest): Promise<Response> {
  const { message } = await sendRequest(url, request);
  const status = message.statusCode ?? 502;
  const isEmpty = !canHaveBody(request.method, status);
  if (isEmpty) message.resume();
  const body = isEmpty ? null : (Readable.toWeb(message) as ReadableStream);
  return new Response(body, { status, headers: headersOf(message) });
}

export function canHaveBody(method: string, status: number): boolean {
  return method !== "HEAD" && status !== 204 && status !== 304;
}

export function headersOf({ headersDistinct }: http.IncomingMessage): Headers {
  return new Headers(
    Object.entries(headersDistinct).flatMap(([name, values = []]) =>
      values.map((value): [string, string] => [name, value]),
    ),
  );
}

/**
 * `node:http` does not frame the body of a DELETE, an OPTIONS or a GET. The server would read that body as the
 * next request, on a connection that tenants share.
 */
function framed(
  headers: OutgoingRequest["headers"],
  body: OutgoingRequest["body"],
): http.OutgoingHttpHeaders {
  const others = [...headers].filter(([name]) => !/^(content-length|transfer-encoding)$/i.test(name));
  const framing =
    body?.length === undefined ? ["transfer-encoding", "chunked"] : ["content-length", body.length];
  return Object.fromEntries(body ? [...others, framing] : others);
}
