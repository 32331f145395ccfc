import { z } from "zod";
import { scheduleView } from "#api/console/function-view.ts";
import type { Operation } from "#api/console/operation.ts";
import { operation } from "#api/console/operation.ts";
import * as results from "#api/console/results.ts";
import { buildFailureOf } from "#backends/fission/builds.ts";
import { memoryMbOf } from "#backends/fission/environments.ts";
import { Environments, HttpTriggers, Packages, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { routeOf } from "#backends/fission/routes.ts";
import { languageOfImage } from "#languages/index.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";

/** The console API's lists of Fission's objects. */
export const objectOperations: Operation[] = [
  operation({
    method: "GET",
    path: "/environments",
    summary: "The tenant's Environments.",
    result: z.array(results.environmentRow),
    handle: async ({ tenant }, { storeOf }) =>
      (await storeOf(tenant.namespace).list(Environments)).items.map((environment) => ({
        name: environment.metadata.name,
        created_at: environment.metadata.creationTimestamp ?? null,
        language: languageOfImage(environment.spec.runtime.image)?.name ?? null,
        image: environment.spec.runtime.image,
        builder_image: environment.spec.builder?.image || null,
        memory_mb: memoryMbOf(environment) || null,
      })),
  }),
  operation({
    method: "GET",
    path: "/packages",
    summary: "The tenant's Packages, without their code.",
    result: z.array(results.packageRow),
    handle: async ({ tenant }, { storeOf }) =>
      (await storeOf(tenant.namespace).list(Packages)).items.map((pkg) => ({
        name: pkg.metadata.name,
        created_at: pkg.metadata.creationTimestamp ?? null,
        environment: pkg.spec.environment.name,
        build_status: pkg.status?.buildstatus || "pending",
        buildError: buildFailureOf(pkg) ?? null,
      })),
  }),
  operation({
    method: "GET",
    path: "/httptriggers",
    summary: "The tenant's routes.",
    result: z.array(results.routeRow),
    handle: async ({ tenant }, { storeOf, publicUrl }) =>
      (await storeOf(tenant.namespace).list(HttpTriggers)).items.map(({ metadata, spec }) => {
        const { path, isPrefix, methods } = routeOf(spec);
        return {
          name: metadata.name,
          created_at: metadata.creationTimestamp ?? null,
          route: path,
          is_prefix: isPrefix,
          methods,
          function: spec.functionref.name || null,
          function_weights: spec.functionref.functionweights ?? null,
          url: publicUrl + tenantPrefixing.storedPath(tenant.namespace, path),
        };
      }),
  }),
  operation({
    method: "GET",
    path: "/timetriggers",
    summary: "The tenant's schedules, with their next runs.",
    result: z.array(results.scheduleRow),
    handle: async ({ tenant }, { storeOf }) =>
      (await storeOf(tenant.namespace).list(TimeTriggers)).items.map(({ metadata, spec }) => ({
        name: metadata.name,
        created_at: metadata.creationTimestamp ?? null,
        function: spec.functionref.name || null,
        ...scheduleView(spec.cron),
      })),
  }),
];
