import {
  type FunctionRunner,
  type InvokeRequest,
  type InvokeResult,
  REQUEST_ID_HEADER,
} from "#invocation/runner.ts";
import type { Throttle } from "#invocation/throttle.ts";
import { capped, describeLimit, readBody, type SizeLimit } from "#support/bodies.ts";
import type { Log } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { problemResponse, toldProblem } from "#support/problem-response.ts";
import { type Arrival, headersForFunction, prepareForCaller } from "./headers.ts";
import { afterSegments, isSpecializePath, normalisePath, type RequestPath } from "./path.ts";
import type { RouteIndex } from "./route-index.ts";
import type { RouteMatch, RouteTable } from "./route-table.ts";
import { heaviestOf, weightedCallOf } from "./weighted.ts";

export interface GatewayOptions {
  routes: RouteIndex;
  runner: FunctionRunner;
  names: { namespaceMeantBy(spelling: string): string | undefined };
  authenticator: {
    authenticate(headers: Headers): Promise<{ namespace: string }>;
    carriesCredentials(headers: Headers): boolean;
  };
  /** The namespace whose routes also answer without a prefix. */
  rootNamespace?: string;
  bodyLimit: SizeLimit;
  uploads: Throttle;
  log: Log;
}

const UPLOAD_MS = 120_000;

/** One request on its way through. */
interface RequestContext extends Arrival {
  request: Request;
}

/** The only way in to a function: it finds the route, checks access, and keeps internals from both sides. */
export class Gateway {
  constructor(private readonly options: GatewayOptions) {}

  async handle(request: Request, url: URL, clientAddress?: string): Promise<Response> {
    const requestId = crypto.randomUUID();
    // A URL makes a new string at each reading.
    const { protocol, host, hostname, pathname, search } = url;
    const address = { protocol, host, hostname, pathname, search };
    try {
      return await this.#route({ request, address, requestId, clientAddress });
    } catch (error) {
      const problem = request.signal.aborted ? new Problem("bad_request", "The caller left.") : error;
      return problemResponse(toldProblem(problem, this.options.log, requestId), {
        [REQUEST_ID_HEADER]: requestId,
      });
    }
  }

  #route(context: RequestContext): Promise<Response> | Response {
    const { request, address } = context;
    const { routes } = this.options;
    const { tables, path } = this.#tablesFor(normalisePath(address.pathname));
    const match = firstMatch(tables, (table) => table.match(request.method, path, address.hostname));
    if ("allowed" in match) {
      if (match.allowed.length === 0) throw noRoute();
      const allow = match.allowed.join(", ");
      return problemResponse(new Problem("method_not_allowed", `This route takes only ${allow}.`), { allow });
    }
    if (isSpecializePath(match.path)) throw noRoute();
    const access = routes.accessTo(match.route);
    if (access === "none") return this.#refuseDangling(request, match);
    const weighted = weightedCallOf(match.route, access, { path, search: address.search });
    const { authenticator } = this.options;
    if (access === "public")
      return this.#forward(context, match, authenticator.carriesCredentials(request.headers), weighted);
    return authenticator.authenticate(request.headers).then(({ namespace }) => {
      if (namespace === match.route.key.namespace) return this.#forward(context, match, true);
      throw new Problem("forbidden", "This function is private, and the token is not its owner's.");
    });
  }

  /** Where to look, and for what. */
  #tablesFor(path: RequestPath): { tables: RouteTable[]; path: RequestPath } {
    const { routes, names, rootNamespace } = this.options;
    const spelling = /^\/fn\/([^/]*)/.exec(path.decoded)?.[1];
    const namespace = spelling === undefined ? rootNamespace : names.namespaceMeantBy(spelling);
    const tables = namespace ? [routes.routesOf(namespace)] : [];
    if (spelling === undefined) return { tables: [routes.bareRoutes(), ...tables], path };
    return { tables, path: { raw: afterSegments(path.raw, 2), decoded: afterSegments(path.decoded, 2) } };
  }

  async #forward(
    context: RequestContext,
    match: RouteMatch,
    hasToken: boolean,
    weighted?: InvokeRequest["weighted"],
  ): Promise<Response> {
    const { request, address, requestId } = context;
    const { log, runner } = this.options;
    const { namespace, name: trigger } = match.route.key;
    const target = { namespace, name: heaviestOf(match.route) };
    const headers = headersForFunction(request.headers, context, match);
    // No function may see the platform's credentials.
    if (hasToken) headers.delete("authorization");
    const answer = await runner.call(target, {
      method: request.method,
      path: match.path + address.search,
      headers,
      body: request.body ? await this.#receive(request, namespace) : undefined,
      signal: request.signal,
      trigger: { type: "http", name: trigger },
      weighted,
    });

    if (answer.failure && !request.signal.aborted) {
      const name = (answer.answeredBy ?? target).name;
      log.warn({ namespace, name, trigger, requestId, cause: answer.failure }, "A call failed");
      if (hasToken && (await this.#isOwner(request, namespace)))
        throw new Problem("function_failed", answer.failure);
    }
    return this.#relay(answer, context, match);
  }

  /** A body is held in memory, so only so many may be on their way to one tenant, and for only so long. */
  async #receive(request: Request, namespace: string): Promise<Uint8Array> {
    const leave = this.options.uploads.enter(namespace);
    const { promise: overdue, reject } = Promise.withResolvers<never>();
    const timer = setTimeout(
      () => reject(new Problem("bad_request", "The request's body did not arrive in time.")),
      UPLOAD_MS,
    );
    try {
      return await Promise.race([readBody(request, this.options.bodyLimit), overdue]);
    } finally {
      clearTimeout(timer);
      leave();
    }
  }

  async #refuseDangling(request: Request, { route: { key } }: RouteMatch): Promise<never> {
    const isOwner =
      this.options.authenticator.carriesCredentials(request.headers) &&
      (await this.#isOwner(request, key.namespace));
    throw isOwner
      ? new Problem("not_found", `The trigger ${key.name} names a function that does not exist.`)
      : noRoute();
  }

  async #isOwner(request: Request, namespace: string): Promise<boolean> {
    const caller = await this.options.authenticator.authenticate(request.headers).catch(() => undefined);
    return caller?.namespace === namespace;
  }

  /** Asking for a response's body turns it into a stream, which costs more than all else here. So few are asked. */
  #relay({ response }: InvokeResult, context: RequestContext, match: RouteMatch): Response {
    const { bodyLimit } = this.options;
    const tooLarge = (): Problem =>
      new Problem("bad_gateway", `The function's response is past ${describeLimit(bodyLimit)}.`);
    const declared = response.headers.get("content-length");
    if (Number(declared) > bodyLimit.bytes && response.body) {
      void response.body.cancel().catch(() => {});
      throw tooLarge();
    }
    prepareForCaller(response.headers, context, match);
    if (declared !== null || !response.body) return response;
    return new Response(capped(response.body, bodyLimit.bytes, tooLarge), response);
  }
}

type Lookup = ReturnType<RouteTable["match"]>;

function firstMatch(tables: RouteTable[], lookUp: (table: RouteTable) => Lookup): Lookup {
  const allowed: string[] = [];
  for (const table of tables) {
    const found = lookUp(table);
    if (!("allowed" in found)) return found;
    allowed.push(...found.allowed);
  }
  return { allowed: [...new Set(allowed)] };
}

function noRoute(): Problem {
  return new Problem("not_found", "No function answers at this path.");
}
