import { z } from "zod";
import { scheduleView } from "#api/console/function-view.ts";
import { environmentRow, packageRow, routeRow, scheduleRow } from "#api/console/results.ts";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import { buildFailureOf } from "#backends/fission/builds.ts";
import { memoryMbOf } from "#backends/fission/environments.ts";
import { Environments, HttpTriggers, Packages, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { routeOf } from "#backends/fission/routes.ts";
import { sinceOf } from "#backends/fission/time-trigger.ts";
import { languageOfImage } from "#languages/index.ts";
import { labels } from "#store/labels.ts";
import { isOff } from "#store/switches.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";

/** The console API's lists of Fission's objects. */
export function objectOperations(services: Services) {
  const { store, storeOf, publicUrl } = services;
  return new Router([authenticated(services)])
    .add(
      route("GET /environments", { 200: json(z.array(environmentRow)) }),
      needs("read", "tenant"),
      "Lists Fission Environments.",
      async (c) => {
        const { items } = await storeOf(c.var.tenant.namespace).list(Environments);
        const rows = items.map((environment) => ({
          name: environment.metadata.name,
          created_at: environment.metadata.creationTimestamp ?? null,
          language: languageOfImage(environment.spec.runtime.image)?.name ?? null,
          image: environment.spec.runtime.image,
          builder_image: environment.spec.builder?.image || null,
          memory_mb: memoryMbOf(environment) || null,
        }));
        return c.json(rows);
      },
    )
    .add(
      route("GET /packages", { 200: json(z.array(packageRow)) }),
      needs("read", "tenant"),
      "Lists Fission Packages, without their code.",
      async (c) => {
        const { namespace } = c.var.tenant;
        // A tenant's store hides the platform's labels, which tell whose version a Package is.
        const [{ items }, stored] = await Promise.all([
          storeOf(namespace).list(Packages),
          store.list(Packages, { namespace, metadataOnly: true }),
        ]);
        const functionOf = new Map(
          stored.items.map(({ metadata }) => [metadata.name, metadata.labels?.[labels.function]]),
        );
        const rows = items.map((pkg) => ({
          name: pkg.metadata.name,
          created_at: pkg.metadata.creationTimestamp ?? null,
          environment: pkg.spec.environment.name,
          function: functionOf.get(pkg.metadata.name) ?? null,
          build_status: pkg.status?.buildstatus || "pending",
          buildError: buildFailureOf(pkg) ?? null,
        }));
        return c.json(rows);
      },
    )
    .add(
      route("GET /httptriggers", { 200: json(z.array(routeRow)) }),
      needs("read", "tenant"),
      "Lists routes.",
      async (c) => {
        const { items } = await storeOf(c.var.tenant.namespace).list(HttpTriggers);
        const rows = items.map(({ metadata, spec }) => {
          const { path, isPrefix, methods } = routeOf(spec);
          return {
            name: metadata.name,
            created_at: metadata.creationTimestamp ?? null,
            route: path,
            is_prefix: isPrefix,
            methods,
            function: spec.functionref.name || null,
            function_weights: spec.functionref.functionweights ?? null,
            url: publicUrl + tenantPrefixing.storedPath(c.var.tenant.namespace, path),
          };
        });
        return c.json(rows);
      },
    )
    .add(
      route("GET /timetriggers", { 200: json(z.array(scheduleRow)) }),
      needs("read", "tenant"),
      "Lists schedules, with their next runs.",
      async (c) => {
        const { items } = await storeOf(c.var.tenant.namespace).list(TimeTriggers);
        const rows = items.map((trigger) => ({
          name: trigger.metadata.name,
          created_at: trigger.metadata.creationTimestamp ?? null,
          function: trigger.spec.functionref.name || null,
          ...scheduleView(trigger.spec.cron, sinceOf(trigger)),
          ...(isOff(trigger, "schedule") && { next_runs: [] }),
        }));
        return c.json(rows);
      },
    );
}
