import { z } from "zod";
import { buildFailureOf } from "#fission/builds.ts";
import { memoryMbOf } from "#fission/deploy/environments.ts";
import type { Account } from "#fission/deploy/wire.ts";
import { languageOfImage, languages } from "#fission/languages/index.ts";
import { Environments, HttpTriggers, Packages } from "#fission/objects/kinds.ts";
import { routeOf } from "#fission/routes.ts";
import { tenantCodec } from "#tenancy/codec.ts";
import { type Operation, operation } from "./operation.ts";

const text = z.string().nullable();
const named = { name: z.string(), created_at: text };

export const tenantOperations: Operation[] = [
  operation({
    method: "POST",
    path: "/auth",
    summary: "Checks the token, and answers with its tenant.",
    result: z.object({
      sub: z.string(),
      id: z.string(),
      namespace: z.string(),
      base_url: z.string(),
      idle_kinds: z.array(z.string()),
    }),
    handle: ({ tenant }, { publicUrl, idleKinds }): Account => ({
      ...tenant,
      base_url: publicUrl + tenantCodec.storedPath(tenant.namespace, ""),
      idle_kinds: idleKinds,
    }),
  }),
  operation({
    method: "GET",
    path: "/languages",
    summary: "The languages, and for any that this installation cannot run, what would mend that.",
    result: z.array(
      z.object({
        name: z.string(),
        aliases: z.array(z.string()),
        available: z.boolean(),
        reason: z.string().optional(),
      }),
    ),
    handle: (_, { languageStatus }) =>
      Promise.all(
        languages.map(async ({ name, aliases }) => ({
          name,
          aliases: [...aliases],
          available: true,
          ...(await languageStatus?.(name)),
        })),
      ),
  }),
  operation({
    method: "GET",
    path: "/environments",
    summary: "The tenant's Environments.",
    result: z.array(
      z.object({
        ...named,
        language: text,
        image: z.string(),
        builder_image: text,
        memory_mb: z.number().nullable(),
      }),
    ),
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
    result: z.array(
      z.object({ ...named, environment: z.string(), build_status: z.string(), buildError: text }),
    ),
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
    result: z.array(
      z.object({
        ...named,
        route: z.string(),
        is_prefix: z.boolean(),
        methods: z.array(z.string()),
        function: text,
        function_weights: z.record(z.string(), z.number()).nullable(),
        url: z.string(),
      }),
    ),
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
          url: publicUrl + tenantCodec.storedPath(tenant.namespace, path),
        };
      }),
  }),
];
