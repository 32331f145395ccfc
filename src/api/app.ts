import { Hono } from "hono";
import { Problem } from "#support/problem.ts";
import { problemResponse, toldProblem } from "#support/problem-response.ts";
import { consoleRoutes } from "./console/routes.ts";
import { kubernetesRoutes } from "./objects/kubernetes-routes.ts";
import { platformRoutes } from "./objects/platform-routes.ts";
import type { ApiEnv, Services } from "./services.ts";

/** Every other path is the gateway's. */
export function isApiPath(pathname: string): boolean {
  return /^\/(health$|api\/v1$|(console|apis|(api\/)?v1\/namespaces)(\/|$))/.test(pathname);
}

export function createApi(services: Services): Hono<ApiEnv> {
  return new Hono<ApiEnv>()
    .on("GET", ["/health", "/console/health"], (c) => c.json({ status: "ok" }))
    .route("/", consoleRoutes(services))
    .route("/", platformRoutes(services))
    .route("/", kubernetesRoutes(services))
    .notFound(() => problemResponse(new Problem("not_found", "The API has no such route.")))
    .onError((error) => problemResponse(toldProblem(error, services.log)));
}
