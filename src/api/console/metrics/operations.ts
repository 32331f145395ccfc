import { z } from "zod";
import { Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import { type Principal, reaches } from "#auth/principal.ts";
import { CONTENT_TYPE, exposition, type Metric } from "./exposition.ts";
import { functionMetrics } from "./function-metrics.ts";
import { queueMetrics } from "./queue-metrics.ts";

/** Reads only what replicas share, so that any of them gives the same answer, and leaves out what the caller may not see. */
type Collector = (services: Services, principal: Principal) => Promise<Metric[]>;

const ofFunctions: Collector = async ({ queries, history }, principal) => {
  const { namespace } = principal.tenant;
  const [views, counters] = await Promise.all([queries.list(namespace), history.counters(namespace)]);
  return functionMetrics(
    views.filter(({ name }) => reaches(principal, name)),
    counters,
  );
};

const collectors: Collector[] = [ofFunctions, queueMetrics];

export function metricOperations(services: Services) {
  return new Router([authenticated(services)]).add(
    route("GET /metrics", {
      200: { description: "Success.", content: { "text/plain": { schema: z.string() } } },
    }),
    needs("read", "some"),
    "Returns the tenant's metrics, by function, in Prometheus' text format.",
    async (c) => {
      const metrics = await Promise.all(collectors.map((collect) => collect(services, c.var.principal)));
      return c.text(exposition(metrics.flat()), 200, { "content-type": CONTENT_TYPE });
    },
  );
}
