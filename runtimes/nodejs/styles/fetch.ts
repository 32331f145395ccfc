/** `fetch(request, env, context)`, which takes a `Request` and returns a `Response`. */
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import { inspect } from "node:util";
import { hasBody } from "#runtimes/nodejs/adapter/body.ts";
import { waitUntilFor } from "#runtimes/nodejs/adapter/call.ts";
import { guarded } from "#runtimes/nodejs/adapter/failure.ts";
import { headerPairs } from "#runtimes/nodejs/adapter/forwarding.ts";
import type { UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import { isWebResponse, sendWebResponse } from "#runtimes/nodejs/adapter/web-response.ts";
import type { App } from "#runtimes/nodejs/host.ts";

export function fetchStyle(handler: UserFunction): App {
  async function call(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = requestOf(incoming, response);
    if (request instanceof Error) return void response.writeHead(400).end(request.message);
    const answer = await handler.call(request, process.env, {
      waitUntil: waitUntilFor(response),
      /** There is no origin to pass a request on to. */
      passThroughOnException(): void {},
    });
    if (!isWebResponse(answer))
      throw new TypeError(`The handler returned ${inspect(answer, { depth: 0 })}. Return a Response.`);
    await sendWebResponse(answer, response);
  }

  return { listener: (request, response) => guarded(response, () => call(request, response)) };
}

/** A `Request` cannot hold every method, such as TRACE, nor a host that is no part of a URL. */
function requestOf(incoming: IncomingMessage, response: ServerResponse): Request | Error {
  const { method = "GET", url, headers, socket } = incoming;
  const left = new AbortController();
  const carriesBody = hasBody(incoming) && method !== "GET" && method !== "HEAD";
  try {
    const { origin } = new URL(`${Reflect.get(socket, "encrypted") ? "https" : "http"}://${headers.host}`);
    const request = new Request(origin + url, {
      method,
      headers: headerPairs(incoming),
      body: carriesBody ? bodyOf(incoming) : undefined,
      duplex: "half",
      signal: left.signal,
    });
    // The listener also keeps the request alive, whose signal would otherwise stop following ours.
    response.once("close", () => response.writableFinished || request.signal.aborted || left.abort());
    return request;
  } catch (error) {
    return error as Error;
  }
}

/** Reads only on demand, so that Node discards a body that the handler ignores, and keeps the connection. */
function bodyOf(incoming: Readable): ReadableStream<Uint8Array> {
  let chunks: AsyncIterator<Buffer> | undefined;
  const source = {
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      chunks ??= incoming.iterator({ destroyOnReturn: false });
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    async cancel(): Promise<void> {
      await chunks?.return?.();
      incoming.resume();
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}
