import { confirmLocks } from "#store/fencing.ts";
import { backoff, pause, withDeadline } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { coded } from "#support/messages/index.ts";
import { isLoopbackHost } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { pickBy, withoutNullish } from "#support/records.ts";
import { type Failure, failureOf, Unreachable } from "./failures.ts";
import { warningsIn } from "./warnings.ts";

export interface Credentials {
  headers?: Record<string, string>;
  tls?: Bun.TLSOptions;
}

export interface Connection {
  /** Such as `https://10.0.0.1:6443`; it may end in a path. */
  server: string;
  /** Used for every request. Otherwise `HTTPS_PROXY` and `NO_PROXY` decide, except for loopback. */
  proxy?: string;
  /** Called before every request. After a 401, `refused` holds the credentials that got it. */
  credentials(refused?: Credentials): Promise<Credentials>;
  /** Called with each `Warning` header of a successful response. */
  onWarning?(text: string): void;
}

export interface ApiRequest {
  method?: string;
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  body?: Uint8Array | FormData;
  /** Replaces the default timeout, for a response that streams or takes long. */
  signal?: AbortSignal;
  /** Marks a GET that stays open until `signal` aborts, so that it never holds up other requests. */
  longLived?: boolean;
  /** Called before retrying a request that may already have taken effect. */
  onAmbiguousRetry?: () => void;
}

type Outcome<T> = { answer: T } | Failure;

const ATTEMPTS = 6;
const DEADLINE_MS = 60_000;
const WATCH_CONNECT_MS = 5000;
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

/** A client for a Kubernetes API server, or for our own, with keep-alive and retries. */
export class ApiClient {
  constructor(
    readonly connection: Connection,
    /** How long a request without a `signal` waits for its answer to begin before it is sent again. That doubles each time. */
    private readonly firstTryMs?: (request: ApiRequest) => number,
  ) {}

  /** Like `send`, but also retries if the response body is cut off. */
  async json<T>(request: ApiRequest): Promise<T> {
    const value = parseJson(await this.#withRetries(request, (response) => response.text()));
    if (value !== undefined) return value as T;
    throw new Problem("unavailable", coded("cluster_not_json", { server: this.connection.server }));
  }

  /** Retries on throttling and transient errors. Returns a successful response, and throws on any other. */
  send(request: ApiRequest): Promise<Response> {
    return this.#withRetries(request, async (response) => response);
  }

  /** Sends one request without retries, and returns the response whatever its status. */
  async fetch(request: ApiRequest): Promise<Response> {
    return this.#fetch(request, await this.#credentials(request));
  }

  async #withRetries<T>(request: ApiRequest, read: (response: Response) => Promise<T>): Promise<T> {
    let renewed = false;
    let refused: Credentials | undefined;
    for (let attempt = 1; ; attempt++) {
      const credentials = await this.#credentials(request, refused);
      if ((request.method ?? "GET") !== "GET") await confirmLocks();
      const outcome = await this.#try(request, { credentials, attempt }, read);
      if ("answer" in outcome) return outcome.answer;
      refused = outcome.problem.code === "unauthorized" && !renewed ? credentials : undefined;
      renewed ||= refused !== undefined;
      if (!refused) await waitToRetry(request, outcome, attempt);
    }
  }

  /** An exec plugin may be waiting for a person, and must not hold up a caller who gives up. */
  #credentials({ signal }: ApiRequest, refused?: Credentials): Promise<Credentials> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.connection
        .credentials(refused)
        .finally(() => signal?.removeEventListener("abort", abort))
        .then(resolve, reject);
    });
  }

  async #try<T>(
    request: ApiRequest,
    { credentials, attempt }: { credentials: Credentials; attempt: number },
    read: (response: Response) => Promise<T>,
  ): Promise<Outcome<T>> {
    try {
      const response = await this.#fetchUnlessSilent(request, credentials, attempt);
      if (!response.ok) return await failureOf(response, this.connection.server + request.path);
      for (const text of warningsIn(response.headers)) this.connection.onWarning?.(text);
      return { answer: await read(response) };
    } catch (error) {
      request.signal?.throwIfAborted();
      const problem = error instanceof Unreachable ? error : new Unreachable(this.connection.server, error);
      return { problem, retryable: problem.retryable, mayHaveApplied: true };
    }
  }

  async #fetchUnlessSilent(
    request: ApiRequest,
    credentials: Credentials,
    attempt: number,
  ): Promise<Response> {
    const waitMs = (this.firstTryMs?.(request) ?? DEADLINE_MS) * 2 ** (attempt - 1);
    if (request.signal || waitMs >= DEADLINE_MS / 2) return this.#fetch(request, credentials);
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error(`No answer in ${waitMs / 1000} s.`)), waitMs);
    const signal = withDeadline(silence.signal, DEADLINE_MS);
    try {
      // The pool's other connections may lead to the same dead server.
      return await this.#fetch({ ...request, signal }, credentials, { keepalive: attempt === 1 });
    } finally {
      clearTimeout(timer);
    }
  }

  async #fetch(request: ApiRequest, credentials: Credentials, init?: RequestInit): Promise<Response> {
    const { method, path, query, headers, json, signal } = request;
    const search = String(new URLSearchParams(pickBy<string>(withoutNullish(query ?? {}), Boolean)));
    const url = this.connection.server + path + (search && `?${search}`);
    const options = {
      headers: {
        accept: "application/json",
        ...(json === undefined ? {} : { "content-type": "application/json" }),
        ...headers,
        ...credentials.headers,
      },
      signal: signal ?? AbortSignal.timeout(DEADLINE_MS),
      tls: credentials.tls,
    };
    const proxy = proxyFor(this.connection);
    try {
      if (request.longLived && proxy === false) {
        const { relay } = await import("#support/http-client.ts");
        const headers = Object.entries(options.headers);
        return await relay(new URL(url), {
          ...options,
          method: "GET",
          headers,
          longLived: true,
          connectTimeoutMs: WATCH_CONNECT_MS,
        });
      }
      return await fetch(url, {
        ...init,
        ...options,
        method,
        body: bodyOf(request),
        redirect: "manual",
        proxy,
      });
    } catch (error) {
      signal?.throwIfAborted();
      throw new Unreachable(this.connection.server, error);
    }
  }
}

function bodyOf({ method, json, body }: ApiRequest): RequestInit["body"] {
  if (json === undefined) return body;
  const text = JSON.stringify(json);
  if (method !== "PUT") return text;
  // Bun silently resends a PUT when a reused connection breaks, which `onAmbiguousRetry` would miss.
  // It cannot resend a stream.
  return new ReadableStream({
    start(controller) {
      controller.enqueue(Buffer.from(text));
      controller.close();
    },
  });
}

async function waitToRetry(request: ApiRequest, failure: Failure, attempt: number): Promise<void> {
  if (!failure.retryable || attempt >= ATTEMPTS) throw failure.problem;
  if (failure.mayHaveApplied) request.onAmbiguousRetry?.();
  await pause(failure.retryAfterMs ?? backoff(attempt, 100, 2000), request.signal);
}

/** `false` is direct. `undefined` leaves it to Bun, which honours `NO_PROXY` but would proxy even loopback. */
function proxyFor({ server, proxy }: Connection): Bun.FetchProxyOption | undefined {
  if (proxy) return { url: proxy, respectNoProxy: false };
  const isOffered = PROXY_VARIABLES.some((name) => process.env[name] || process.env[name.toLowerCase()]);
  return isOffered && !isLoopbackHost(URL.parse(server)?.hostname ?? "") ? undefined : false;
}
