import * as http from "node:http";
import * as https from "node:https";
import { Readable } from "node:stream";

export interface OutgoingRequest {
  method: string;
  headers: Iterable<[name: string, value: string]>;
  body?: Uint8Array;
  signal?: AbortSignal;
  tls?: Bun.TLSOptions;
  /** Gives the request a connection of its own instead of a pooled one, as a watch needs. */
  longLived?: boolean;
}

const agents = {
  "http:": new http.Agent({ keepAlive: true }),
  "https:": new https.Agent({ keepAlive: true }),
};

/**
 * Sends a request over TCP, unchanged and only once. Bun's `fetch` runs at most 256 requests at a time in a
 * process, so slow calls and watches would stall all others. It also resends a request whose connection broke.
 */
export function relay(url: URL, request: OutgoingRequest): Promise<Response> {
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
    client
      .request(url, options, (message) => resolve(responseOf(method, message)))
      .on("error", reject)
      .end(body);
  });
}

function responseOf(method: string, message: http.IncomingMessage): Response {
  const status = message.statusCode ?? 502;
  const headers = Object.entries(message.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const isEmpty = method === "HEAD" || [204, 205, 304].includes(status);
  if (isEmpty) message.resume();
  return new Response(isEmpty ? null : (Readable.toWeb(message) as ReadableStream), { status, headers });
}

/**
 * `node:http` sends no Content-Length for the body of a DELETE, an OPTIONS or a GET. The server would read that
 * body as the next request, on a connection that tenants share.
 */
function framed(headers: OutgoingRequest["headers"], body: Uint8Array | undefined): http.OutgoingHttpHeaders {
  const others = [...headers].filter(([name]) => !/^(content-length|transfer-encoding)$/i.test(name));
  return Object.fromEntries(body ? [...others, ["content-length", body.length]] : others);
}
