import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";

export interface LongRequest {
  headers: Record<string, string>;
  signal: AbortSignal;
  tls?: Bun.TLSOptions;
}

/**
 * A GET on a direct connection of its own. Bun runs at most 256 `fetch` calls at once in a process and
 * queues the rest, so that many watches would stall every other call. `node:http` has no such limit.
 */
export function longRequest(url: string, { headers, signal, tls = {} }: LongRequest): Promise<Response> {
  const { serverName, ...certificates } = tls;
  const options = {
    ...certificates,
    servername: serverName,
    headers,
    signal,
    agent: false,
  } as RequestOptions;
  const request = url.startsWith("https:") ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    request(url, options, (message) => resolve(responseOf(message)))
      .on("error", reject)
      .end();
  });
}

function responseOf(message: IncomingMessage): Response {
  const chunks = message[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void message.destroy(),
  });
  const headers = Object.entries(message.headers).map(([name, value]) => [name, String(value)]);
  return new Response(body, { status: message.statusCode, headers: Object.fromEntries(headers) });
}
