/** AWS Lambda's `(event, context)`. The event is a function URL's, with the fields that payload 1.0 adds. */
import { isUtf8 } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AdapterSettings } from "#languages/adapter.ts";
import { bytesOf } from "#runtimes/nodejs/adapter/body.ts";
import { contextOf, type Facts, factsOf, flattened } from "#runtimes/nodejs/adapter/cloud-request.ts";
import { awaiting, sendResult } from "#runtimes/nodejs/adapter/cloud-result.ts";
import { BARE_FAILURE, guarded } from "#runtimes/nodejs/adapter/failure.ts";
import { signatureOf } from "#runtimes/nodejs/adapter/signature.ts";
import type { UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import type { App } from "#runtimes/nodejs/host.ts";

const TEXT_TYPE = /^(text\/|application\/([\w.-]+\+)?(json|xml|javascript)\b)/i;
const FAILURE = { ...BARE_FAILURE, status: 502 };
const COMPARED_TO_NULL = /\b(body|queryStringParameters|pathParameters)(?:"\])?\s*[!=]==\s*null\b/g;
const READS_INTO_QUERY =
  /\bqueryStringParameters(?:"\])?\s*[.[]|\}\s*=\s*[\w$]+\.queryStringParameters\b(?!\s*[|?])/g;
const DEFAULT = "$default";

export function lambdaStyle(handler: UserFunction, settings: AdapterSettings, proxies: number): App {
  const invoke = awaiting(handler);
  const empty = emptyFieldsFor(handler);
  const { namespace = "", name = "" } = settings.function ?? {};

  async function call(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const facts = factsOf(request, proxies);
    const body = bodyOf(request, await bytesOf(request));
    const event = { ...empty, ...eventOf(request, facts, namespace, name), ...body };
    const result = await invoke(
      event,
      {
        ...contextOf(settings, facts),
        awsRequestId: facts.requestId,
        invokedFunctionArn: `arn:aws:lambda:sless:${namespace}:function:${name}`,
        logGroupName: `/aws/lambda/${name}`,
        logStreamName: settings.version,
        callbackWaitsForEmptyEventLoop: false,
      },
      response,
    );
    // To a function URL, a result without a status code is the body.
    const isResponse = Object(result).statusCode !== undefined;
    sendResult(
      isResponse ? Object(result) : { body: JSON.stringify(result) ?? "null" },
      response,
      "application/json",
    );
  }
  return { listener: (request, response) => guarded(response, () => call(request, response), FAILURE) };
}

/**
 * Payload 2.0 leaves an empty field out. Code for payload 1.0 shows that it expects null by comparing with that,
 * and code for Yandex shows that it expects a query by never checking for one.
 */
function emptyFieldsFor(handler: UserFunction): object {
  const { body: code } = signatureOf(handler);
  const compared = [...code.matchAll(COMPARED_TO_NULL)].map(([, name]) => [name, null]);
  const uses = code.match(/\bqueryStringParameters\b/g)?.length;
  const needsQuery = uses !== undefined && uses === code.match(READS_INTO_QUERY)?.length;
  return { ...Object.fromEntries(compared), ...(needsQuery ? { queryStringParameters: {} } : {}) };
}

function eventOf(request: IncomingMessage, facts: Facts, accountId: string, apiId: string): object {
  const { method, path, rawQuery, query, variables, requestId, sourceIp, userAgent, time, epochMs } = facts;
  const multiValueHeaders = facts.headers;
  const { cookie, host: domainName = "" } = request.headers;
  const hasQuery = Object.keys(query).length > 0;
  const protocol = "HTTP/1.1";
  return {
    version: "2.0",
    routeKey: DEFAULT,
    rawPath: path,
    rawQueryString: rawQuery,
    ...(cookie ? { cookies: cookie.split(/;\s*/).filter(Boolean) } : {}),
    headers: flattened(multiValueHeaders, (values, name) => values.join(name === "cookie" ? "; " : ",")),
    ...(hasQuery ? { queryStringParameters: flattened(query, (values) => values.join(",")) } : {}),
    ...(Object.keys(variables).length > 0 ? { pathParameters: variables } : {}),
    httpMethod: method,
    path,
    resource: path,
    multiValueHeaders,
    multiValueQueryStringParameters: hasQuery ? query : null,
    requestContext: {
      accountId,
      apiId,
      domainName,
      domainPrefix: domainName.split(".", 1)[0],
      http: { method, path, protocol, sourceIp, userAgent },
      requestId,
      routeKey: DEFAULT,
      stage: DEFAULT,
      time,
      timeEpoch: epochMs,
      httpMethod: method,
      path,
      resourcePath: path,
      protocol,
      identity: { sourceIp, userAgent },
      requestTime: time,
      requestTimeEpoch: epochMs,
    },
  };
}

function bodyOf({ headers }: IncomingMessage, bytes: Buffer): { body?: string; isBase64Encoded: boolean } {
  if (bytes.length === 0) return { isBase64Encoded: false };
  const isText = TEXT_TYPE.test(headers["content-type"] ?? "") && isUtf8(bytes);
  return { body: bytes.toString(isText ? "utf8" : "base64"), isBase64Encoded: !isText };
}
