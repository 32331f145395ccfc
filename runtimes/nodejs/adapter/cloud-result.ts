// How a Lambda or Yandex handler gives its result, and how that becomes a response.
import type { ServerResponse } from "node:http";
import { inspect } from "node:util";
import { waitUntilFor } from "./call.ts";
import { runnerOf } from "./late-work.ts";
import { signatureOf } from "./signature.ts";
import { isPlainData, type UserFunction } from "./values.ts";

export interface CloudResult {
  statusCode?: unknown;
  headers?: Record<string, unknown> | null;
  multiValueHeaders?: Record<string, unknown[]> | null;
  cookies?: string[] | null;
  body?: unknown;
  isBase64Encoded?: unknown;
}

export const RESULT_KEYS = [
  "statusCode",
  "statusDescription",
  "headers",
  "multiValueHeaders",
  "cookies",
  "body",
  "isBase64Encoded",
];

const FRAMING = ["content-length", "transfer-encoding", "connection"];

/** Gives a function that resolves with what the handler returns, or passes to its callback or its context. */
export function awaiting(
  handler: UserFunction,
): (event: unknown, context: object, response: ServerResponse) => Promise<unknown> {
  const { parameters, isVariadic } = signatureOf(handler);
  const [, context, callback] = parameters;
  const usesContext =
    context?.isPassedOn || context?.members.some((name) => /^(succeed|fail|done)$/.test(name));
  const mayAnswerLater = isVariadic || usesContext || callback?.isUsed;

  const run = runnerOf(handler);

  return (event, fields, response) =>
    new Promise((succeed, fail) => {
      const done = (error: unknown, result?: unknown): void =>
        error === undefined || error === null ? succeed(result) : fail(error);
      const context = { ...fields, succeed, fail, done, waitUntil: waitUntilFor(response) };
      const returned = run(response, () => handler.call(event, context, done));
      if (typeof Object(returned).then === "function") {
        Promise.resolve(returned).then((result) => {
          if (!callback?.isUsed || isPlainData(result)) succeed(result);
        }, fail);
      } else if (!mayAnswerLater || isPlainData(returned)) succeed(returned);
    });
}

/** With `listsWin`, as on Yandex, a header in `multiValueHeaders` replaces the same in `headers`. Lambda merges them. */
export function sendResult(
  result: CloudResult,
  response: ServerResponse,
  defaultType: string,
  listsWin = false,
): void {
  const { statusCode = 200, headers, multiValueHeaders, cookies, body, isBase64Encoded } = result;
  const status = Number(statusCode);
  if (!Number.isInteger(status) || status < 200 || status > 599)
    throw new TypeError(`The handler's statusCode is ${inspect(statusCode)}. Give a number from 200 to 599.`);

  const given = [
    ...Object.entries({ ...headers }).filter(([name]) => !(listsWin && hasList(multiValueHeaders, name))),
    ...Object.entries({ ...multiValueHeaders }),
    ["set-cookie", cookies] as const,
  ];
  for (const [name, values] of given) addHeader(response, name, [values].flat());
  const bytes = bytesOf(body ?? "", isBase64Encoded === true);
  if (bytes.length > 0 && !response.hasHeader("content-type"))
    response.setHeader("content-type", defaultType);
  response.statusCode = status;
  response.end(bytes);
}

function hasList(lists: CloudResult["multiValueHeaders"], name: string): boolean {
  return Object.keys({ ...lists }).some((key) => key.toLowerCase() === name.toLowerCase());
}

/** Libraries give a header in several of a result's fields, to suit any caller, and it is sent once. */
function addHeader(response: ServerResponse, name: string, values: unknown[]): void {
  const earlier = [response.getHeader(name) ?? []].flat().map(String);
  const texts = values.filter((value) => value !== undefined && value !== null).map(String);
  const all = [...earlier, ...texts.filter((text) => !earlier.includes(text))];
  if (all.length > 0 && !FRAMING.includes(name.toLowerCase())) response.setHeader(name, all);
}

function bytesOf(body: unknown, isBase64: boolean): Uint8Array {
  if (typeof body === "string") return Buffer.from(body, isBase64 ? "base64" : "utf8");
  return body instanceof Uint8Array ? body : Buffer.from(JSON.stringify(body));
}

/** Whether a value could hardly be meant as anything but a Lambda response. */
export function isCloudResult(value: unknown): value is CloudResult {
  const { statusCode, body } = Object(value);
  return (
    Number.isInteger(statusCode) &&
    statusCode >= 200 &&
    statusCode <= 599 &&
    typeof body === "string" &&
    Object.keys(Object(value)).every((key) => RESULT_KEYS.includes(key))
  );
}
