import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { ERROR_HEADER, EVENT_TYPE_HEADER } from "#fission/adapter.ts";
import type { Handler } from "./call.ts";

const errorHeader: typeof ERROR_HEADER = "x-sless-error";
const typeHeader: typeof EVENT_TYPE_HEADER = "x-sless-content-type";
const LONGEST_ERROR = 500;

/** The convention of `handle(event, context)`: JSON in, JSON out. */
export function takingEvents(handle: (...parameters: never[]) => unknown): Handler {
  return async ({ request, response }) => {
    const event = await eventOf(request).catch(() => undefined);
    if (event === undefined) return answer(response, 400, { error: "The body is not valid JSON." });
    try {
      return answer(response, 200, await Reflect.apply(handle, undefined, [event, contextOf(request)]));
    } catch (error) {
      console.error(error);
      const told = String(error).slice(0, LONGEST_ERROR).toWellFormed();
      response.setHeader(errorHeader, encodeURIComponent(told));
      return answer(response, 500, { error: "The function failed." });
    }
  };
}

/** A call that came round the platform has been read by the runtime's own parsers. */
async function eventOf(request: IncomingMessage & { body?: unknown }): Promise<unknown> {
  if (request.readableEnded) return request.body ?? {};
  const body = (await text(request)).trim();
  return body === "" ? {} : JSON.parse(body);
}

function contextOf({ method, url = "/", headers: received }: IncomingMessage): object {
  const { pathname, searchParams } = new URL(`http://function${url}`);
  const { [typeHeader]: type, "content-type": sentAs, ...headers } = received;
  const contentType = type ?? sentAs;
  return {
    method,
    path: pathname,
    query: Object.fromEntries(searchParams),
    headers: contentType ? { ...headers, "content-type": contentType } : headers,
  };
}

function answer(response: ServerResponse, status: number, result: unknown): ServerResponse {
  const body = JSON.stringify(result) ?? "null";
  response.writeHead(status, {
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
  });
  return response.end(body);
}
