import { hc } from "hono/client";
import { randomHex } from "#web/shell/bytes.ts";
import { currentBearer } from "./bearer.ts";
import { recoverAnswer } from "./lost-answer.ts";
import { request } from "./transport.ts";
import type { ConsoleApi, SignInOptions } from "./types.ts";

const CHANGE_ID_HEADER = "x-sless-change-id";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly body: { code?: string } = {},
  ) {
    super(message);
  }
}

export function isNotFound(error: Error | null): boolean {
  return error instanceof ApiError && error.body.code === "not_found";
}

export const api = hc<ConsoleApi>(new URL("api", document.baseURI).href, {
  fetch: send as typeof fetch,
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

export async function read<T>(response: Promise<{ json(): Promise<T> }>): Promise<T> {
  return (await response).json();
}

/** Fails unless the server takes this token. Whoever is signed in stays so. */
export async function checkToken(token: string): Promise<void> {
  await succeeded(await request(api.auth.$url().href, { method: "POST" }, token));
}

export async function signInOptions(): Promise<SignInOptions> {
  return (await succeeded(await request("sign-in.json", {}))).json();
}

async function send(url: string, init: RequestInit): Promise<Response> {
  // A test call's answer is the function's, which the server does not keep.
  const isChange =
    init.method !== "GET" && !/\/api\/(auth|functions\/[^/]+\/invoke)$/.test(new URL(url).pathname);
  return succeeded(await withToken(url, init, isChange ? requestChange : request));
}

/** A 401 comes before the server has done anything, so even a change can be repeated. */
async function withToken(url: string, init: RequestInit, attempt: typeof request): Promise<Response> {
  const bearer = await currentBearer();
  const response = await attempt(url, init, bearer.token);
  if (response.status !== 401) return response;
  const renewed = await bearer.renewed();
  const repeated = await attempt(url, init, renewed.token);
  if (repeated.status === 401) await renewed.giveUp();
  return repeated;
}

async function requestChange(url: string, init: RequestInit, token?: string): Promise<Response> {
  const id = randomHex(16);
  const headers = new Headers(init.headers);
  headers.set(CHANGE_ID_HEADER, id);
  try {
    const response = await request(url, { ...init, headers }, token);
    // The connection can be cut within the body too.
    await response.clone().arrayBuffer();
    if (response.headers.get(CHANGE_ID_HEADER) !== "repeated") return response;
  } catch {
    init.signal?.throwIfAborted();
  }
  return recoverAnswer(() => read(api.changes[":id"].$get({ param: { id } })));
}

async function succeeded(response: Response): Promise<Response> {
  if (response.ok) return response;
  const refusal = Object(await response.json().catch(() => ({})));
  throw new ApiError(refusal.error ?? `HTTP ${response.status}`, response.status, refusal);
}
