// A function of the sless API as the console shows it: whole, and read-only.

import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import type { Source } from "#backends/fission/plain-functions.ts";
import { routeOf } from "#backends/fission/routes.ts";
import type { ClaimedFunction } from "#functions/declarations.ts";
import { languageNamed } from "#languages/index.ts";
import { OPERATOR } from "#store/labels.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { type FunctionView, type HandlerView, scheduleView } from "./function-view.ts";

/** `runBy` is the Fission Function that runs it, with a driver that makes one. */
export function claimedView(fn: ClaimedFunction, publicUrl: string, runBy?: FissionFunction): FunctionView {
  const route = fn.route && routeOf(fn.route.spec);
  return {
    name: fn.key.name,
    kind: "simple",
    managed_by: OPERATOR,
    read_only: true,
    revision: fn.revision ?? null,
    language: languageNamed(fn.runtime)?.name ?? null,
    environment: runBy?.spec.environment.name || null,
    ...handlerOf(fn),
    package: runBy?.spec.package.packageref?.name || null,
    status: fn.status,
    buildError: (fn.status === "failed" && fn.message) || null,
    serving: fn.serving,
    route: route?.path ?? null,
    methods: route?.methods ?? [],
    httptrigger: null,
    url: route ? publicUrl + tenantPrefixing.storedPath(fn.key.namespace, route.path) : null,
    private: false,
    schedule: fn.cron ? scheduleView(fn.cron) : null,
    memory_mb: fn.memoryMb,
    timeout_sec: fn.timeoutSec,
    min_scale: fn.scale.min,
    max_scale: fn.scale.max,
    can_roll_back: false,
    created_at: fn.createdAt ?? null,
    expires_at: null,
  };
}

function handlerOf(fn: ClaimedFunction): HandlerView & Pick<FunctionView, "entrypoint" | "warnings"> {
  return {
    entrypoint: fn.entrypoint ?? null,
    handler_style: fn.pickedStyle ?? null,
    requested_handler_style: fn.handlerStyle ?? "auto",
    build_command: fn.buildCommand ?? null,
    build_env_vars: fn.buildEnvNames,
    ...(fn.warnings.length > 0 && { warnings: fn.warnings }),
  };
}

export async function claimedSource({ runtime, entrypoint, code }: ClaimedFunction): Promise<Source> {
  const bundle = await code();
  try {
    return { bundle, path: languageNamed(runtime)?.sourceFile(entrypoint, bundle) ?? "" };
  } catch {
    // A wrong entrypoint is in the function's status, and is no reason to hide its files.
    return { bundle, path: bundle.files[0]?.path ?? "" };
  }
}
