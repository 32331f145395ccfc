import { request } from "node:http";
import { buffer } from "node:stream/consumers";

export interface RawRequest {
  method?: string;
  /** Sent exactly as written, which `fetch` would tidy. */
  path: string;
  /** A list of values is sent as a line each. */
  headers?: Record<string, string | string[]>;
  body?: string | Uint8Array;
}

/** Sends a request to a path under the base URL. It follows no redirect and unpacks no answer. */
export function send(base: string, { method = "GET", path, headers = {}, body }: RawRequest) {
  const { hostname, port, pathname } = new URL(base);
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  const options = { hostname, port, method, agent: false, headers: { ...headers, ...length } };
  return new Promise<{ status: number; headers: Record<string, string[]>; body: Buffer }>(
    (resolve, reject) => {
      request({ ...options, path: pathname.replace(/\/$/, "") + path }, (answer) =>
        buffer(answer).then(
          (body) => resolve({ status: answer.statusCode, headers: answer.headersDistinct, body }),
          reject,
        ),
      )
        .on("error", reject)
        .end(body);
    },
  );
}
