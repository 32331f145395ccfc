import * as http from "node:http";
import * as https from "node:https";
import { Readable } from "node:stream";

export interface OutgoingRequest {
  method: string;
  headers: Iterable<[name: string, value: string]>;
  body?: Uint8Array;
  signal?: AbortSignal;
}

const agents = {
  "http:": new http.Agent({ keepAlive: true }),
  "https:": new https.Agent({ keepAlive: true }),
};

/**
 * Passes a request on as it is. Bun's fetch would let a few hundred slow calls stall every other in the
 * process, and repeats a request whose connection broke.
 */
export function relay(url: URL, { method, headers, body, signal }: OutgoingRequest): Promise<Response> {
  return new Promise((resolve, reject) => {
    const [client, agent] = url.protocol === "https:" ? [https, agents["https:"]] : [http, agents["http:"]];
    const request = client.request(
      url,
      { method, agent, signal, headers: framed(headers, body) },
      (message) => {
        const status = message.statusCode ?? 502;
        const answered = Object.entries(message.headersDistinct).flatMap(([name, values = []]) =>
          values.map((value): [string, string] => [name, value]),
        );
        const isEmpty = method === "HEAD" || [204, 205, 304].includes(status);
        if (isEmpty) message.resume();
        resolve(
          new Response(isEmpty ? null : (Readable.toWeb(message) as ReadableStream), {
            status,
            headers: answered,
          }),
        );
      },
    );
    request.on("error", reject).end(body);
  });
}

/**
 * `node:http` states no length for the body of a DELETE, an OPTIONS or a GET. The server would read that body as
 * the next request, on a connection that tenants share.
 */
function framed(headers: OutgoingRequest["headers"], body: Uint8Array | undefined): http.OutgoingHttpHeaders {
  const others = [...headers].filter(([name]) => !/^(content-length|transfer-encoding)$/i.test(name));
  return Object.fromEntries(body ? [...others, ["content-length", body.length]] : others);
}
