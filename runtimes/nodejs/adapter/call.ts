import type { IncomingMessage, ServerResponse } from "node:http";

export interface Context {
  request: IncomingMessage;
  response: ServerResponse;
}

export type Callback = (status?: number, body?: unknown, headers?: unknown) => void;
export type Handler = (context: Context, callback: Callback) => unknown;

interface Answer {
  status?: number;
  body?: unknown;
  headers?: unknown;
}

/** Calls a handler that returns its answer, passes it to a callback, or writes it to the response. */
export async function callHandler(handler: Handler, context: Context, send: Callback): Promise<void> {
  const { response } = context;
  let isPiped = false;
  response.once("pipe", (source) => {
    isPiped = true;
    source.once("error", crash);
  });

  function crash(error: unknown): void {
    console.error(error);
    fail(response);
  }

  function answer({ status, body, headers }: Answer): void {
    if (isPiped || response.headersSent) return;
    try {
      send(status || response.statusCode, body, headers);
    } catch (error) {
      crash(error);
    }
  }

  try {
    const returned = handler(context, (status, body, headers) => answer({ status, body, headers }));
    const result = await returned;
    // What a handler with a callback returns is usually an accident, such as a timer.
    const isAnswer = handler.length < 2 || (returned instanceof Promise && isPlainData(result));
    if (isAnswer) answer(answerOf(result, response));
  } catch (error) {
    crash(error);
  }
}

function isPlainData(value: unknown): boolean {
  return typeof value === "string" || Array.isArray(value) || value?.constructor === Object;
}

function answerOf(result: unknown, response: ServerResponse): Answer {
  if (result === response) return {};
  if (!isEnvelope(result)) return { body: result };
  // `{ status: 404, reason: "…" }` keeps its status, as on Fission, without losing the rest.
  return "body" in result || hasOnlyEnvelopeKeys(result) ? result : { status: result.status, body: result };
}

function isEnvelope(value: unknown): value is Answer {
  if (typeof value !== "object" || value === null) return false;
  if ("status" in value && value.status !== undefined) return isStatus(value.status);
  return "body" in value && hasOnlyEnvelopeKeys(value);
}

function isStatus(value: unknown): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= 200 && value <= 599;
}

function hasOnlyEnvelopeKeys(value: object): boolean {
  return Object.keys(value).every((key) => ["status", "body", "headers"].includes(key));
}

/** A 500 that tells the caller nothing. Once an answer has begun, all that is left is to break it off. */
export function fail(response: ServerResponse): void {
  if (response.writableEnded) return;
  if (response.headersSent) {
    response.destroy();
    return;
  }
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  response.statusCode = 500;
  response.setHeader("content-type", "text/plain; charset=utf-8");
  response.end("Internal Server Error");
}
