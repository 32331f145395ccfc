import { Hono, type MiddlewareHandler } from "hono";
import { REQUEST_ID_HEADER } from "#invocation/runner.ts";
import { holdsCredential } from "#support/credentials.ts";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { detailedResponse, toldProblem } from "#support/problem-response.ts";
import { audited } from "./audit.ts";
import { consolePages } from "./console/pages.ts";
import { consoleRoutes } from "./console/routes.ts";
import { platformRoutes } from "./deploy/routes.ts";
import { kubernetesRoutes } from "./objects/kubernetes-routes.ts";
import type { ApiEnv, Services } from "./services.ts";
import { v1Routes } from "./v1/routes.ts";

/** Every other path is the gateway's. */
export function isApiPath(pathname: string): boolean {
  return /^\/(health(\/ready)?$|api\/v1$|v1\/openapi\.json$|(console|apis|(api\/)?v1\/namespaces)(\/|$))/.test(
    pathname,
  );
}

export function createApi(services: Services): Hono<ApiEnv> {
  return new Hono<ApiEnv>()
    .on("GET", ["/health", "/console/health"], (c) => c.json({ status: "ok" }))
    .get("/health/ready", (c) =>
      services.isReady() ? c.json({ status: "ok" }) : c.json({ status: "draining" }, 503),
    )
    .route("/", consolePages(services))
    .use(logged(services.log), audited(services))
    .route("/console/api", consoleRoutes(services))
    .route("/", platformRoutes(services))
    .route("/v1", v1Routes(services))
    .route("/", kubernetesRoutes(services))
    .notFound(() => detailedResponse(new Problem("not_found", coded("no_such_api_route"))))
    .onError((error, c) => detailedResponse(toldProblem(error, services.log, c.var.requestId)));
}

/** Gives each request an id, and the log a line for it. Reads are many, so those need the debug level. */
function logged(log: Log): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    const started = performance.now();
    c.set("requestId", crypto.randomUUID());
    await next();
    const { requestId } = c.var;
    c.res.headers.set(REQUEST_ID_HEADER, requestId);
    const { method, path } = c.req;
    const { status } = c.res;
    const fields = {
      requestId,
      method,
      path: holdsCredential(path) ? "(holds a key)" : path,
      status,
      namespace: c.var.tenant?.namespace,
      key: c.var.principal?.keyId,
      ms: Math.round(performance.now() - started),
    };
    log[method === "GET" && status < 500 ? "debug" : "info"](fields, "API request");
  };
}
