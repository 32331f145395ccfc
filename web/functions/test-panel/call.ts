// A test request, from what is typed to what is sent.
import { t } from "#web/i18n/index.ts";
import { prettyJson } from "./json.ts";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] as const;

export interface TypedRequest {
  method: string;
  path: string;
  headers: string;
  body: string;
  /** Empty for whichever version serves. */
  version: string;
  isAsync: boolean;
}

export interface TestRequest extends Omit<TypedRequest, "headers"> {
  /** By their names in lower case. */
  headers: Record<string, string>;
}

export function takesBody(method: string): boolean {
  return method !== "GET" && method !== "HEAD";
}

/** Fails if a header is not well formed. */
export function resolved(typed: TypedRequest): TestRequest {
  const body = takesBody(typed.method) ? typed.body : "";
  const guessed = body && { "content-type": prettyJson(body) ? "application/json" : "text/plain" };
  return {
    ...typed,
    path: absolutePath(typed.path),
    headers: { ...guessed, ...parseHeaders(typed.headers) },
    body,
    version: typed.isAsync ? "" : typed.version,
  };
}

export function absolutePath(typed: string): string {
  return typed.trim().replace(/^\/?/, "/");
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
