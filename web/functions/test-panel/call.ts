import type { ClientResponse } from "hono/client";
import { ApiError, functionApi, named, read } from "#web/api/client.ts";
import type { FunctionView, TestInvokeResult } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { curlCommand } from "./curl.ts";
import { prettyJson } from "./json.ts";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] as const;

/** A request as it is typed. */
export interface Call {
  method: string;
  path: string;
  headers: string;
  body: string;
}

export interface Outcome extends TestInvokeResult {
  /** Where the function's log stood before the call. */
  logCursor: string | null;
}

export function takesBody(method: string): boolean {
  return method !== "GET" && method !== "HEAD";
}

function parseHeaders(text: string): Record<string, string> {
  const headers = new Headers();
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const [, name, value = ""] = /^\s*([\w-]+)\s*:([\t -~]*)$/.exec(line) ?? [];
    if (!name) throw new Error(t("“{line}” is not a header. Write it as Name: value, in ASCII.", { line }));
    headers.append(name, value);
  }
  return Object.fromEntries(headers);
}

function resolved(call: Call): Omit<Call, "headers"> & { headers: Record<string, string> } {
  const body = takesBody(call.method) ? call.body : "";
  const guessed = body && { "content-type": prettyJson(body) ? "application/json" : "text/plain" };
  return {
    method: call.method,
    path: call.path.trim().replace(/^\/?/, "/"),
    headers: { ...guessed, ...parseHeaders(call.headers) },
    body,
  };
}

export async function invoke(name: string, call: Call): Promise<Outcome> {
  const { method, path, headers, body } = resolved(call);
  // A call does not depend on the history's database.
  const log = await read(functionApi.logs.$get({ ...named(name), query: { limit: 1 } })).catch(
    () => undefined,
  );
  const query = { method, path, headers: JSON.stringify(headers) };
  const type = headers["content-type"];
  const options = { headers: { ...(type && { "content-type": type }) }, init: { body: body || undefined } };
  // Only an async call is answered otherwise.
  const answer = functionApi.invoke.$post({ ...named(name), query }, options) as Promise<
    ClientResponse<TestInvokeResult, 200, "json">
  >;
  const result = await read(answer).catch((error) => {
    if (error instanceof ApiError && "latency_ms" in error.body) return error.body as TestInvokeResult;
    throw error;
  });
  return { ...result, logCursor: log?.newest ?? null };
}

/** By the function's URL where its route takes the call, and otherwise by the console API. */
export function asCurl(fn: FunctionView, call: Call): string {
  const { method, path, headers, body } = resolved(call);
  const { pathname, search } = new URL(`http://function${path}`);
  const takesPath = pathname === "/" || fn.route?.endsWith("/*");
  const takesMethod = fn.methods.includes(method) || fn.methods.includes("*");
  if (fn.url && !/[{*]/.test(fn.url) && takesPath && takesMethod) {
    const url = pathname === "/" ? fn.url : fn.url.replace(/\/$/, "") + pathname;
    return curlCommand({ method, url: url + search, headers, body, needsToken: fn.private });
  }
  const { "content-type": type, ...others } = headers;
  const more = Object.keys(others).length > 0 ? JSON.stringify(others) : undefined;
  const url = functionApi.invoke.$url({ ...named(fn.name), query: { method, path, headers: more } });
  return curlCommand({
    method: "POST",
    url: url.href,
    headers: type ? { "content-type": type } : {},
    body,
    needsToken: true,
  });
}
