import { randomBytes } from "node:crypto";
import { asPassingFailure, type ProbeConnection, type Prober } from "#backends/fission/deploy-target.ts";
import { triggerFieldsOf } from "#backends/fission/function-route.ts";
import { HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { routeOf } from "#backends/fission/routes.ts";
import type { FunctionRoute } from "#functions/function-route.ts";
import type { RoutePattern } from "#functions/route.ts";
import { partOf } from "#functions/version.ts";
import type { InvokeResult } from "#invocation/runner.ts";
import { labels } from "#store/labels.ts";
import type { Labels, ObjectKey, ObjectStore } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Endpoint, EndpointRequest } from "./endpoint.ts";
import { PoolQueue } from "./pool-queue.ts";
import type { RouterLogin } from "./router-login.ts";

const ROUTE_WAIT_MS = 5000;
const FUNCTION_ROUTE_WAIT_MS = 60_000;

/** Fission's router as its callers have it: only triggers lead to functions. */
export class PublicRouter implements Prober {
  readonly loadQueue = new PoolQueue();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly store: ObjectStore,
    private readonly login?: RouterLogin,
  ) {}

  /** Whether a router answers there at all. */
  async isThere(): Promise<boolean> {
    return (await statusOf(this.endpoint.fetch({ method: "GET", path: "/router-healthz" }))) === 200;
  }

  /** Makes a trigger at a path that nobody can guess, for as long as the line is open. */
  async reach(fn: ObjectKey, marks: Labels): Promise<ProbeConnection> {
    const { path, ...removal } = await this.#temporaryRoute(fn, marks);
    return {
      call: ({ method, headers, signal }) =>
        this.#fetch({ method, path, headers: Object.fromEntries(headers), signal }).then(
          explained,
          asPassingFailure,
        ),
      ...removal,
    };
  }

  /**
   * Gives the router a moment to learn of a route. It is asked with a harmless method that the route does
   * not take, so that no function is called: the answer turns from 404 to 405.
   */
  async awaitRoute({ path, methods }: RoutePattern, signal: AbortSignal): Promise<void> {
    const method = unusedMethod(methods);
    const example = encodeURI(path.replace(/\{(?:[^{}]|\{[^{}]*\})*\}/g, "1"));
    if (method) await this.#becomesKnown({ method, path: example, signal }, ROUTE_WAIT_MS);
  }

  /** A route that takes every method cannot be asked without calling the function. */
  awaitFunctionRoute(fn: ObjectKey, own: FunctionRoute, signal: AbortSignal): Promise<void> {
    const route = routeOf(triggerFieldsOf(own));
    return unusedMethod(route.methods) ? this.awaitRoute(route, signal) : this.awaitTriggers(fn, signal);
  }

  /** The router learns of a namespace's triggers in order, so a later trigger is made and waited for. */
  async awaitTriggers(fn: ObjectKey, signal: AbortSignal): Promise<void> {
    await using later = await this.#temporaryRoute(fn, partOf(fn));
    if (await this.#becomesKnown({ method: "OPTIONS", path: later.path, signal }, FUNCTION_ROUTE_WAIT_MS))
      return;
    throw new Problem("timeout", coded("route_not_learnt", { seconds: FUNCTION_ROUTE_WAIT_MS / 1000 }));
  }

  #becomesKnown(request: EndpointRequest & { signal: AbortSignal }, waitMs: number): Promise<boolean> {
    const isKnown = async (): Promise<boolean> => (await statusOf(this.#fetch(request))) !== 404;
    return waitUntil(isKnown, waitMs, request.signal);
  }

  /** A GET route to the function. Disposing of it removes its trigger. */
  async #temporaryRoute(
    { namespace, name }: ObjectKey,
    marks: Labels,
  ): Promise<{ path: string } & AsyncDisposable> {
    const id = randomBytes(16).toString("hex");
    const path = `/sless-probe-${id}`;
    const { metadata } = await this.store.create(HttpTriggers, {
      metadata: {
        namespace,
        name: `sless-probe-${id.slice(0, 12)}`,
        labels: { ...marks, [labels.candidate]: "true" },
      },
      spec: { relativeurl: path, methods: ["GET"], functionref: { type: "name", name } },
    });
    return {
      path,
      [Symbol.asyncDispose]: async () => {
        await this.store.delete(HttpTriggers, metadata);
      },
    };
  }

  async #fetch(request: EndpointRequest): Promise<Response> {
    const authorization = await this.login?.authorization();
    const response = await this.endpoint.fetch({
      ...request,
      headers: { ...request.headers, ...(authorization && { authorization }) },
    });
    if (response.status !== 401) return response;
    const needed = this.endpoint.isProxied
      ? "router_url, router_username and router_password"
      : "router_username and router_password";
    throw new Problem(
      "unauthorized",
      `Fission's router has authentication on. Set ${needed}, or verify = "never".`,
    );
  }
}

async function statusOf(pending: Promise<Response>): Promise<number> {
  const response = await pending;
  await response.arrayBuffer();
  return response.status;
}

function unusedMethod(methods: RoutePattern["methods"]): string | undefined {
  return (["OPTIONS", "HEAD"] as const).find((method) => !methods.includes(method));
}

/** Adapters answer a probe with 200 even when the code is broken, so a server error is the router's. */
function explained(response: Response): InvokeResult {
  if (response.status < 500) return { response };
  const failure = say("router_got_no_pod", { status: response.status });
  return { response, failure, retryable: true };
}
