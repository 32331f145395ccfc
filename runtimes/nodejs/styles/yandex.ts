/** `(event, context)` as Yandex Cloud Functions call it over HTTPS. */
import { isUtf8 } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AdapterSettings } from "#languages/adapter.ts";
import { bytesOf } from "#runtimes/nodejs/adapter/body.ts";
import { contextOf, type Facts, factsOf, flattened } from "#runtimes/nodejs/adapter/cloud-request.ts";
import { awaiting, RESULT_KEYS, sendResult } from "#runtimes/nodejs/adapter/cloud-result.ts";
import { BARE_FAILURE, guarded } from "#runtimes/nodejs/adapter/failure.ts";
import type { UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import type { App } from "#runtimes/nodejs/host.ts";

/** Yandex also sends the error and its stack, which here are for the function's owner alone. */
const FAILURE = {
  ...BARE_FAILURE,
  status: 502,
  headers: { ...BARE_FAILURE.headers, "x-function-error": "true" },
};

export function yandexStyle(handler: UserFunction, settings: AdapterSettings, proxies: number): App {
  const invoke = awaiting(handler);

  async function call(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const facts = factsOf(request, proxies);
    const bytes = await bytesOf(request);
    const isJson = /^application\/json\b/i.test(request.headers["content-type"] ?? "") && isUtf8(bytes);
    const isText = isJson || bytes.length === 0;
    const body = { body: bytes.toString(isText ? "utf8" : "base64"), isBase64Encoded: !isText };
    const isRaw = facts.query.integration?.includes("raw");
    const result = await invoke(
      isRaw ? bytes.toString() : { ...eventOf(request, facts), ...body },
      {
        ...contextOf(settings, facts),
        requestId: facts.requestId,
        functionFolderId: settings.function?.namespace ?? "",
        getPayload: () => (isJson && bytes.length > 0 ? JSON.parse(body.body) : bytes.toString()),
      },
      response,
    );
    answer(response, result, !isRaw && RESULT_KEYS.some((key) => Object(result)[key] !== undefined));
  }
  return { listener: (request, response) => guarded(response, () => call(request, response), FAILURE) };
}

function answer(response: ServerResponse, result: unknown, isResponse: boolean): void {
  const type = isResponse || typeof result === "string" ? "text/plain; charset=utf-8" : "application/json";
  sendResult(isResponse ? Object(result) : { body: result }, response, type, true);
}

function eventOf(request: IncomingMessage, facts: Facts): object {
  const { method, path, query, variables, requestId, sourceIp, userAgent, time, epochMs } = facts;
  const capitalised = (name: string): string => name.replace(/(^|-)[a-z]/g, (start) => start.toUpperCase());
  const multiValueHeaders = Object.fromEntries(
    Object.entries(facts.headers).map(([name, values]) => [capitalised(name), values]),
  );
  const last = (values: string[]): string => values.at(-1) ?? "";
  return {
    httpMethod: method,
    url: request.url,
    path,
    headers: flattened(multiValueHeaders, last),
    multiValueHeaders,
    queryStringParameters: flattened(query, last),
    multiValueQueryStringParameters: query,
    params: variables,
    multiValueParams: Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, [value]])),
    pathParams: variables,
    requestContext: {
      identity: { sourceIp, userAgent },
      httpMethod: method,
      requestId,
      requestTime: time,
      requestTimeEpoch: Math.floor(epochMs / 1000),
    },
  };
}
