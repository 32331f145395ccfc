// Fission's conventions for calling a Node handler and sending what it gives.
import { pipeline, Readable } from "node:stream";
import { inspect } from "node:util";
import type { Response } from "express";
import type { Context } from "./express-fields.ts";
import { sendText } from "./send-text.ts";

interface Result {
  status?: number;
  body?: unknown;
  headers?: Record<string, string | string[]>;
}

type Callback = (status?: Result["status"], body?: Result["body"], headers?: Result["headers"]) => void;

export type Handler = (context: Context, callback?: Callback) => unknown;

/** Carries the cause of a 500 to the engine, which keeps it from the caller. */
const FAILURE_HEADER = "x-sless-runtime-failure";
const LONGEST_FAILURE = 2000;

export async function invoke(handler: Handler, context: Context): Promise<void> {
  const { response } = context;
  try {
    if (handler.length > 1) {
      await handler(context, (status, body, headers) => answer(response, { status, body, headers }));
      return;
    }
    const result = await handler(context);
    if (result === undefined || result === null) {
      if (!response.headersSent) fail(response, "The handler returned nothing. Return { status, body }.");
    } else answer(response, result);
  } catch (error) {
    console.error(error);
    fail(response, `The handler threw ${inspect(error)}`);
  }
}

function answer(response: Response, { status, body, headers }: Result): void {
  if (response.headersSent) return;
  if (!status) {
    const isBeingPipedTo = response.listenerCount("unpipe") > 0;
    if (isBeingPipedTo) return;
    const cause = "The handler gave no status, so on Fission the request would hang. Give { status, body }.";
    fail(response, cause, "error sending request to function");
    return;
  }
  try {
    if (headers) response.set(headers);
    response.status(status);
    if (body instanceof Readable) pipeline(body, response, (error) => error && console.error(error));
    else if (!sendText(response, body)) response.send(body);
  } catch (error) {
    fail(response, `The handler's answer cannot be sent: ${inspect(error)}`);
  }
}

function fail(response: Response, cause: string, body = "Internal server error"): void {
  if (response.headersSent) {
    if (!response.writableEnded) response.destroy();
    return;
  }
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  response.set(FAILURE_HEADER, Buffer.from(cause.slice(0, LONGEST_FAILURE)).toString("base64"));
  response.status(500).send(body);
}
