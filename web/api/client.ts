import { hc } from "hono/client";
import { t } from "#web/i18n/index.ts";
import { signOut, token, wasRefused } from "./session.ts";
import type { ConsoleApi } from "./types.ts";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly body: { code?: string } = {},
  ) {
    super(message);
  }
}

export const api = hc<ConsoleApi>(new URL("api", document.baseURI).href, {
  fetch: send as typeof fetch,
  headers: () => authorization(token.get()),
  buildSearchParams: (query) =>
    new URLSearchParams(
      Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : [])),
    ),
});

export const functionApi = api.functions[":name"];

/** Hono's client does not escape what it puts in a path. */
export function named(name: string): { param: { name: string } } {
  return { param: { name: encodeURIComponent(name) } };
}

export function authorization(bearer: string | null): { authorization: string } {
  return { authorization: `Bearer ${bearer}` };
}

export async function read<T>(response: Promise<{ json(): Promise<T> }>): Promise<T> {
  return (await response).json();
}

async function send(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, cache: "no-store" }).catch(() => {
    throw new ApiError(t("The server cannot be reached."), 0);
  });
  if (response.ok) return response;

  const sent = new Headers(init.headers).get("authorization");
  if (response.status === 401 && sent === authorization(token.get()).authorization) {
    wasRefused.set(true);
    signOut();
  }
  const refusal = Object(await response.json().catch(() => ({})));
  throw new ApiError(refusal.error ?? `HTTP ${response.status}`, response.status, refusal);
}
