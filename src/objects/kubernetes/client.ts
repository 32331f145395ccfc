import { backoff, pause } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { isProblemCode, messageOf, Problem } from "#support/problem.ts";
import { isStatus, problemOf } from "./status.ts";

export interface Credentials {
  headers?: Record<string, string>;
  tls?: Bun.TLSOptions;
}

export interface Connection {
  /** Such as `https://10.0.0.1:6443`; it may end in a path. */
  server: string;
  proxy?: string;
  /** Asked before every request. `renew` says that the last ones were just refused. */
  credentials(renew: boolean): Promise<Credentials>;
}

export interface ApiRequest {
  method?: string;
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  body?: Uint8Array | FormData;
  /** Replaces the usual deadline, for an answer that streams or takes long. */
  signal?: AbortSignal;
  /** Called before a repeat of a request that may have been carried out. */
  onDoubt?: () => void;
}

const ATTEMPTS = 6;
const DEADLINE_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 30_000;

/** Speaks to a Kubernetes API server, or to our own, over kept-alive connections. */
export class ApiClient {
  constructor(readonly connection: Connection) {}

  async json<T>(request: ApiRequest): Promise<T> {
    return (await (await this.send(request)).json()) as T;
  }

  /** Answers with a success, after riding out throttling and brief faults. Any other answer is thrown. */
  async send(request: ApiRequest): Promise<Response> {
    let renewed = false;
    for (let attempt = 1; ; attempt++) {
      const failure = await this.#try(request);
      if (failure instanceof Response) return failure;
      if (failure.problem.code === "unauthorized" && !renewed) {
        renewed = true;
        await this.connection.credentials(true);
        continue;
      }
      if (!failure.passing || attempt >= ATTEMPTS) throw failure.problem;
      request.onDoubt?.();
      await pause(failure.retryAfterMs ?? backoff(attempt, 100, 2000), request.signal);
    }
  }

  /** One request, whatever its answer. */
  async fetch({ method, path, query, headers, json, body, signal }: ApiRequest): Promise<Response> {
    const credentials = await this.connection.credentials(false);
    const parameters = Object.entries(query ?? {}).filter((entry): entry is [string, string] =>
      Boolean(entry[1]),
    );
    const search = parameters.length > 0 ? `?${new URLSearchParams(parameters)}` : "";
    try {
      return await fetch(this.connection.server + path + search, {
        method,
        headers: {
          accept: "application/json",
          ...(json === undefined ? {} : { "content-type": "application/json" }),
          ...headers,
          ...credentials.headers,
        },
        body: json === undefined ? body : JSON.stringify(json),
        signal: signal ?? AbortSignal.timeout(DEADLINE_MS),
        redirect: "manual",
        tls: credentials.tls,
        proxy: this.connection.proxy,
      });
    } catch (error) {
      signal?.throwIfAborted();
      throw new Unreachable(this.connection.server, error);
    }
  }

  async #try(request: ApiRequest): Promise<Response | Failure> {
    try {
      const response = await this.fetch(request);
      return response.ok ? response : await failureOf(response);
    } catch (error) {
      if (error instanceof Unreachable) return { problem: error, passing: error.passing };
      throw error;
    }
  }
}

interface Failure {
  problem: Problem;
  /** Whether the same request may succeed in a moment. */
  passing: boolean;
  retryAfterMs?: number;
}

class Unreachable extends Problem {
  readonly passing: boolean;

  constructor(server: string, cause: unknown) {
    super("unavailable", `Cannot reach ${server}: ${messageOf(cause)}`);
    this.passing = !/certificate|timed out/i.test(messageOf(cause));
  }
}

async function failureOf(response: Response): Promise<Failure> {
  const problem = problemIn(response, await response.text());
  const retryAfterMs = Number(response.headers.get("retry-after")) * 1000;
  const throttled = response.status === 429 && problem.code !== "limit_reached";
  return {
    problem,
    passing: throttled || (response.status >= 500 && response.status !== 501),
    retryAfterMs: retryAfterMs > 0 ? Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS) : undefined,
  };
}

/** A 404 that names no object: the server does not know the path at all. */
export class UnknownPath extends Problem {
  constructor(url: string) {
    const { origin, pathname } = new URL(url);
    const advice = pathname.includes("/fission.io/")
      ? "Is Fission installed there?"
      : "Is the address right?";
    super("unavailable", `${origin} does not serve ${pathname}. ${advice}`);
  }
}

function problemIn({ status, url }: Response, text: string): Problem {
  const body = parseJson(text);
  if (isStatus(body)) {
    const namesObject = body.details?.name !== undefined || body.details?.causes !== undefined;
    return status === 404 && !namesObject ? new UnknownPath(url) : problemOf(body);
  }
  const { code, error } = Object(body);
  if (isProblemCode(code)) return new Problem(code, String(error));
  if (status === 404) return new UnknownPath(url);
  // The body is left out: a proxy's error page may repeat the request's credentials.
  return new Problem(
    status === 401 ? "unauthorized" : "unavailable",
    `${new URL(url).origin} answered ${status}.`,
  );
}
