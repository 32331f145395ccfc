/** `handle(event, context)`: JSON in, JSON out. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { bytesOf } from "#runtimes/nodejs/adapter/body.ts";
import { waitUntilFor } from "#runtimes/nodejs/adapter/call.ts";
import { guarded } from "#runtimes/nodejs/adapter/failure.ts";
import type { UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import type { App } from "#runtimes/nodejs/host.ts";

const headers = { "content-type": "application/json" };
const FAILURE = { status: 500, headers, body: JSON.stringify({ error: "The function failed." }) };

export function eventStyle(handle: UserFunction): App {
  async function call(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const bytes = await bytesOf(request);
    const event = eventOf(bytes);
    if (event === undefined) answer(response, 400, { error: "The body is not valid JSON." });
    else answer(response, 200, await handle.call(event, contextOf(request, bytes, response)));
  }
  return { listener: (request, response) => guarded(response, () => call(request, response), FAILURE) };
}

function eventOf(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString().trim() || "{}");
  } catch {
    return undefined;
  }
}

function contextOf(
  { method, url = "/", headers: received }: IncomingMessage,
  bytes: Buffer,
  response: ServerResponse,
): object {
  const { pathname, searchParams } = new URL(`http://function${url}`);
  const { "content-type": type, ...others } = received;
  const context = {
    method,
    path: pathname,
    query: Object.fromEntries(searchParams),
    headers: type ? { ...others, "content-type": type } : others,
  };
  // These are not enumerable, so that a handler which returns or logs its context does not repeat the body.
  return Object.defineProperties(context, {
    rawBody: { value: bytes, writable: true },
    waitUntil: { value: waitUntilFor(response), writable: true },
  });
}

function answer(response: ServerResponse, status: number, result: unknown): void {
  const body = JSON.stringify(result) ?? "null";
  response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}
