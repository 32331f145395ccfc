import { z } from "zod";
import { objectOperations } from "#api/objects/console-operations.ts";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { queueRoutes } from "#api/queues.ts";
import { authenticated } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import { languages } from "#languages/index.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { asyncOperations } from "./async-operations.ts";
import { ChangeOutcomes, changeOperations } from "./change-outcomes.ts";
import { dependentOperations } from "./dependent-operations.ts";
import { domainOperations } from "./domain-operations.ts";
import { functionOperations } from "./function-operations.ts";
import { historyOperations } from "./history-operations.ts";
import { invokeOperations } from "./invoke-operations.ts";
import { jobOperations } from "./job-operations.ts";
import { keyOperations } from "./key-operations.ts";
import { metricOperations } from "./metrics/operations.ts";
import { account, languageRow } from "./results.ts";
import { triggerOperations } from "./trigger-operations.ts";
import { versionOperations } from "./version-operations.ts";

/** Types hono's client, in the web console and the CLI. */
export type ConsoleApi = ReturnType<typeof consoleRoutes>;

export function consoleRoutes(services: Services) {
  const { publicUrl, version, idleKinds, queueTypes, languageStatus } = services;
  const outcomes = new ChangeOutcomes();
  const router = new Router([authenticated(services)]);
  router.use(outcomes.record);
  return router
    .serveDocument(`${publicUrl}/console/api`, { title: "sless console API", version })
    .add(
      route("POST /auth", { 200: json(account) }),
      needs("any", "none"),
      "Checks the token, and returns its tenant.",
      (c) => {
        const { tenant, principal } = c.var;
        const base_url = publicUrl + tenantPrefixing.storedPath(tenant.namespace, "");
        const app_url_pattern = services.hosts.appUrlPatternOf(tenant.namespace);
        return c.json({
          ...tenant,
          actor: principal.actor,
          scopes: [...principal.scopes],
          functions: principal.functions ? [...principal.functions] : undefined,
          base_url,
          app_url_pattern,
          idle_kinds: idleKinds,
          queue_types: queueTypes,
          has_queues: services.queues !== undefined,
          has_operator: services.hasOperator,
        });
      },
    )
    .add(
      route("GET /languages", { 200: json(z.array(languageRow)) }),
      needs("read", "none"),
      "Lists the languages, with the fix for any that this installation cannot run.",
      async (c) => {
        const rows = languages.map(async ({ name, aliases }) => ({
          name,
          aliases: [...aliases],
          available: true,
          ...(await languageStatus?.(name)),
        }));
        return c.json(await Promise.all(rows));
      },
    )
    .route("/", changeOperations(services, outcomes))
    .route("/", objectOperations(services))
    .route("/", functionOperations(services))
    .route("/", invokeOperations(services))
    .route("/", asyncOperations(services))
    .route("/", triggerOperations(services))
    .route("/", jobOperations(services))
    .route("/queues", queueRoutes(services, authenticated(services)))
    .route("/", versionOperations(services))
    .route("/", dependentOperations(services))
    .route("/", keyOperations(services))
    .route("/", domainOperations(services))
    .route("/", metricOperations(services))
    .route("/", historyOperations(services));
}
