import { functionActor } from "#auth/function-tokens.ts";
import type { Principal } from "#auth/principal.ts";
import type { Route } from "#functions/route.ts";
import {
  type FunctionRunner,
  type InvokeRequest,
  type InvokeResult,
  type Peer,
  REQUEST_ID_HEADER,
} from "#invocation/runner.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { problemResponse, toldProblem } from "#support/problem-response.ts";
import { type Arrival, arrivalOf, type TrustedProxies } from "./arrival.ts";
import { isCallPath } from "./call-path.ts";
import type { Hosts, Site } from "./hosts.ts";
import { Refusal } from "./refusal.ts";
import { type AccessOptions, accessTo, authorise, mayRead } from "./steps/access.ts";
import { type AsyncOptions, acceptAsync, isAsync } from "./steps/async.ts";
import { upgradeTo, webSocketRequestOf } from "./steps/handshake.ts";
import { applyMethodRules } from "./steps/methods.ts";
import { receiveBody } from "./steps/request-body.ts";
import { headersForFunction } from "./steps/request-headers.ts";
import { prepareHeaders, withinLimit } from "./steps/response.ts";
import { findRoute, type RoutedRequest, type RoutingOptions } from "./steps/routing.ts";
import { routerPathOf, targetOf, versionFor, weightsOf } from "./steps/target.ts";
import type { Upgrade } from "./websockets/bridge.ts";
import type { OpenSockets } from "./websockets/open-sockets.ts";

export interface GatewayOptions extends RoutingOptions, AccessOptions, AsyncOptions {
  proxies: TrustedProxies;
  hosts: Hosts;
  /** Answers for the console and the APIs, or returns nothing. It is never asked on a function's own host. */
  platform(request: Request, pathname: string): Response | Promise<Response> | undefined;
  runner: FunctionRunner;
  sockets: OpenSockets;
  log: Log;
}

export type Answer = Response | Upgrade;

/** The only way in to a function. Each of its steps is a file in `steps`. */
export class Gateway {
  constructor(private readonly options: GatewayOptions) {}

  handle(request: Request, url: URL, peer?: Peer): Answer | Promise<Answer> {
    const { proxies, hosts, platform } = this.options;
    const arrival = arrivalOf(request, url, peer, proxies);
    if (hosts.isHttps(arrival.hostname)) arrival.scheme = "https";
    const site = hosts.siteAt(arrival.hostname);
    return (
      (!site && !isCallPath(arrival.pathname) && platform(request, arrival.pathname)) ||
      this.#serve(arrival, site)
    );
  }

  async #serve(arrival: Arrival, site: Site | undefined): Promise<Answer> {
    const { options } = this;
    const { request } = arrival;
    try {
      const routed = findRoute(options, arrival, site);
      const { route } = routed.match;
      const access = accessTo(options.functions, route);
      const caller = access === "public" ? undefined : await authorise(options, route, access, request);

      const headers = headersForFunction(routed);
      // No function may see the platform's credentials.
      if (caller || options.authenticator.carriesCredentials(request.headers))
        headers.delete("authorization");
      const answer = applyMethodRules(arrival, headers);
      if (answer) return answer;
      return await (isAsync(options.functions, routed)
        ? acceptAsync(options, routed, headers, triggerOf(route, caller)?.name)
        : this.#forward(routed, headers, caller));
    } catch (error) {
      return this.#refusal(error, arrival);
    }
  }

  async #forward(routed: RoutedRequest, headers: Map<string, string>, caller?: Principal): Promise<Answer> {
    const { functions, routes, bodies, runner, sockets, hosts } = this.options;
    const { request, search, hasBody } = routed.arrival;
    const { route, method, path } = routed.match;
    const target = targetOf(route);
    const { fn, aside } = versionFor(functions, route, target);
    const routerPath = aside ? undefined : routerPathOf(routed, fn, routes);
    const webSocket = webSocketRequestOf(request, headers, fn, bodies.limit);
    const body = hasBody ? await receiveBody(bodies, request, target.namespace, fn) : undefined;

    let result: InvokeResult | undefined;
    try {
      result = await runner.call(target, {
        method,
        path: path + search,
        callerPath: routed.arrival.pathname,
        headers,
        body: body?.content,
        webSocket,
        signal: body?.signal ?? request.signal,
        trigger: triggerOf(route, caller),
        isOwn: isOwnCall(target, caller),
        peer: routed.arrival.peer,
        workload: aside ?? target.name,
        weighted: weightsOf(route),
        routerPath,
      });
    } finally {
      // A function may go on reading the body while it streams its answer.
      if (body?.release) void Promise.resolve(result?.ended).then(body.release);
    }

    const { response, socket, failure } = result;
    const answeredBy = (route.isWeighted && result.answeredBy) || target;
    if (failure && !request.signal.aborted) await this.#reportFailure(routed, answeredBy, result);
    prepareHeaders(response.headers, routed, hosts);
    if (!socket) return withinLimit(result, request.method, bodies.limit);

    const { revision } = fn ?? functions.get(answeredBy) ?? {};
    sockets.add(socket, {
      route,
      caller,
      target: answeredBy,
      aside,
      revision,
      isRouted: () => this.#isStillRouted(routed),
    });
    return upgradeTo(socket, response.headers, request);
  }

  /** The cause is logged, and told only to the function's owner. */
  async #reportFailure(
    { arrival, match }: RoutedRequest,
    fn: ObjectKey,
    { response, failure = "" }: InvokeResult,
  ): Promise<void> {
    const { request, requestId } = arrival;
    const { namespace, name } = fn;
    this.options.log.warn(
      { namespace, name, trigger: match.route.key.name, requestId, cause: failure },
      "A call failed",
    );
    if (!(await mayRead(this.options, fn, request.headers))) return;
    void response.body?.cancel().catch(() => {});
    throw new Problem("function_failed", failure);
  }

  #isStillRouted({ arrival, match }: RoutedRequest): boolean {
    try {
      const { route } = findRoute(this.options, arrival, this.options.hosts.siteAt(arrival.hostname)).match;
      return formatKey(route.key) === formatKey(match.route.key);
    } catch (error) {
      if (isProblem(error)) return false;
      throw error;
    }
  }

  #refusal(error: unknown, { request, requestId }: Arrival): Response {
    const problem = request.signal.aborted ? new Problem("bad_request", coded("caller_left")) : error;
    return problemResponse(toldProblem(problem, this.options.log, requestId), {
      [REQUEST_ID_HEADER]: requestId,
      ...(error instanceof Refusal && error.headers),
    });
  }
}

function isOwnCall({ name }: ObjectKey, caller: Principal | undefined): boolean {
  return caller !== undefined && caller.actor === functionActor(name);
}

/** A call by name has no trigger, so the history gets its caller. */
function triggerOf({ isByName, key }: Route, caller: Principal | undefined): InvokeRequest["trigger"] {
  return { type: "http", name: isByName ? caller?.actor : key.name };
}
