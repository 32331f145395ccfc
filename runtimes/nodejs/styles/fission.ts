/** `(context)` or `(context, callback)`, where the context holds Express's `request` and `response`. */
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import type { Response } from "express";
import type { BodyReader } from "#runtimes/nodejs/adapter/body.ts";
import { waitUntilFor } from "#runtimes/nodejs/adapter/call.ts";
import { isCloudResult, sendResult } from "#runtimes/nodejs/adapter/cloud-result.ts";
import { fail } from "#runtimes/nodejs/adapter/failure.ts";
import { type Run, runnerOf } from "#runtimes/nodejs/adapter/late-work.ts";
import { signatureOf } from "#runtimes/nodejs/adapter/signature.ts";
import { isPlainData, type UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import { isWebResponse, sendWebResponse } from "#runtimes/nodejs/adapter/web-response.ts";
import type { App } from "#runtimes/nodejs/host.ts";
import { type Context, expressContext } from "#runtimes/nodejs/server/express-fields.ts";
import { sendText } from "#runtimes/nodejs/server/send-text.ts";

interface Answer {
  status?: number;
  body?: unknown;
  headers?: unknown;
}

interface Traits {
  hasCallback: boolean;
  ignoresCallback: boolean;
  /** Set if the style is only the default, so that the result may show the function to be Lambda's. */
  mayBeLambda: boolean;
  run: Run;
}

export function fissionStyle(handler: UserFunction, bodies: BodyReader, mayBeLambda = false): App {
  const hasCallback = handler.code.length > 1;
  const traits = {
    hasCallback,
    ignoresCallback: hasCallback && ignoresCallback(handler),
    mayBeLambda,
    run: runnerOf(handler),
  };
  return {
    usesExpress: true,
    listener: (request, response) =>
      bodies.read(request, response, () => call(handler, expressContext(request, response), traits)),
    stockHandler(context, callback) {
      if (Object(context).request) void call(handler, context as Context, traits);
      else handler.call(context, callback);
    },
  };
}

function ignoresCallback(handler: UserFunction): boolean {
  const { parameters, isVariadic } = signatureOf(handler);
  return !isVariadic && !parameters[1]?.isUsed;
}

/** Calls a handler that returns its answer, passes it to a callback, or writes it to the response. */
async function call(handler: UserFunction, context: Context, traits: Traits): Promise<void> {
  const { response } = context;
  Object.assign(context, { waitUntil: waitUntilFor(response) });
  const crash = (error: unknown): void => fail(response, error);
  let isTaken = false;
  response.once("pipe", (source) => {
    isTaken = true;
    source.once("error", crash);
  });

  function answer(answer: Answer): void {
    if (isTaken || response.headersSent) return;
    try {
      if (isWebResponse(answer)) {
        isTaken = true;
        sendWebResponse(answer, response).catch(crash);
      } else if (traits.mayBeLambda && isCloudResult(answer))
        sendResult(answer, response, "application/json");
      else send(answer, response);
    } catch (error) {
      crash(error);
    }
  }

  try {
    const returned = traits.run(response, () =>
      handler.call(context, (status?: number, body?: unknown, headers?: unknown) =>
        answer({ status, body, headers }),
      ),
    );
    const result = await returned;
    const isWhole = isWebResponse(result) || (traits.mayBeLambda && isCloudResult(result));
    const isMeant = returned instanceof Promise || traits.ignoresCallback;
    if (!traits.hasCallback || (isMeant && (isWhole || isPlainData(result))))
      answer(isWhole ? (result as Answer) : answerOf(result, response));
  } catch (error) {
    crash(error);
  }
}

function send({ status, body, headers }: Answer, response: Response): void {
  if (headers) response.set(headers);
  response.status(status || response.statusCode);
  if (body instanceof Readable) body.pipe(response).once("close", () => body.destroy());
  else if (!sendText(response, body)) response.send(body);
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
