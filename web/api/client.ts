import { t } from "#web/i18n/index.ts";
import { signOut, token, wasRefused } from "./session.ts";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly body: { code?: string } = {},
  ) {
    super(message);
  }
}

interface Options {
  /** Text and forms are sent as they are, and anything else as JSON. */
  body?: string | object;
  query?: Record<string, string | null | undefined>;
  /** In place of the session's. */
  token?: string;
  contentType?: string;
}

export function pathOf(functionName: string, rest = ""): string {
  return `/functions/${encodeURIComponent(functionName)}${rest}`;
}

export function apiUrl(path: string, query: Options["query"] = {}): URL {
  const url = new URL(`api${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return url;
}

export async function send(method: string, path: string, options: Options = {}): Promise<Response> {
  const { body, query, contentType } = options;
  const bearer = options.token ?? token.get();
  const response = await fetch(apiUrl(path, query), {
    method,
    headers: { authorization: `Bearer ${bearer}`, ...(contentType && { "content-type": contentType }) },
    body: typeof body === "string" || body instanceof FormData ? body : JSON.stringify(body),
    cache: "no-store",
  }).catch(() => {
    throw new ApiError(t("The server cannot be reached."), 0);
  });
  if (response.ok) return response;

  if (response.status === 401 && bearer === token.get()) {
    wasRefused.set(true);
    signOut();
  }
  const refusal = Object(await response.json().catch(() => ({})));
  throw new ApiError(refusal.error ?? `HTTP ${response.status}`, response.status, refusal);
}

export async function request<T>(method: string, path: string, options?: Options): Promise<T> {
  return (await send(method, path, options)).json();
}
