import type { z } from "zod";
import { codeKeys, defaultMinScale, workloadOnlyKeys } from "#controller/constants.ts";
import {
  defaults,
  type FunctionJob,
  FunctionJobs,
  isObserved,
  type ResourceSpec,
  SlessFunctions,
  SlessServices,
  type Trigger,
  Triggers,
  type Workload,
} from "#controller/objects.ts";
import { heldForms, routeTo } from "#controller/routes.ts";
import { ANY_METHOD, toRoute } from "#functions/function-route.ts";
import { changedSettings } from "#functions/settings.ts";
import type { Kind } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { unlessEmpty } from "#support/records.ts";
import * as wire from "./protocol.ts";
import type { ResourceMapping } from "./resource-mapping.ts";
import { jobViewOf, triggerViewOf, workloadViewOf } from "./views.ts";

function refusal(message: string): Problem {
  return new Problem("bad_request", message);
}

function required<T>(field: string, value: T | undefined): T {
  if (value === undefined) throw refusal(say("field_invalid", { field, reason: say("required") }));
  return value;
}

/** Null unsets a field, and leaving it out keeps it. */
function keep<T>(given: T | null | undefined, current: T | undefined): T | undefined {
  return given === undefined ? current : (given ?? undefined);
}

function readOnlyFields(view: z.ZodObject, request: z.ZodObject): string[] {
  return Object.keys(view.shape).filter((field) => !(field in request.shape));
}

function programFor(request: wire.JobRequest, current: ResourceSpec | undefined): ResourceSpec {
  const runtime = required("runtime", request.runtime ?? current?.runtime);
  const {
    memoryMb = defaults.memoryMb,
    timeoutSec = defaults.timeoutSec,
    ...settings
  } = changedSettings(current ?? {}, request, codeKeys);
  return {
    runtime,
    ...settings,
    memoryMb,
    timeoutSec,
    buildTimeoutSec: request.build_timeout_sec ?? current?.buildTimeoutSec ?? defaults.buildTimeoutSec,
    env: unlessEmpty(request.env_vars ?? current?.env),
    archive: current?.archive,
    secretEnv: current?.secretEnv,
    buildEnv: current?.buildEnv,
  };
}

/** A job with `function_ref` runs that function as it is. */
function refuseProgramFields(request: wire.JobRequest): void {
  for (const field of ["env_vars", "secret_env_vars", "build_env_vars"] as const) {
    if (Object.keys(request[field] ?? {}).length > 0)
      throw refusal(say("field_invalid", { field, reason: say("job_has_function_variables") }));
  }
  if ((request.handler_style ?? "auto") !== "auto")
    throw refusal(say("field_invalid", { field: "handler_style", reason: say("job_has_function_style") }));
  if (typeof request.build_command === "string")
    throw refusal(say("field_invalid", { field: "build_command", reason: say("job_builds_nothing") }));
  if (request.on_failure)
    throw refusal(say("field_invalid", { field: "on_failure", reason: say("job_has_function_on_failure") }));
}

/** Writing to an object that has failed asks for another try, even if nothing else changes. */
function attemptAfter(current: Workload | FunctionJob | undefined): number | undefined {
  const hasFailed = current && isObserved(current) && current.status?.phase === "Failed";
  return hasFailed ? (current.spec.attempt ?? 0) + 1 : current?.spec.attempt;
}

function routeFor(
  request: wire.WorkloadRequest,
  before: Workload["spec"] | undefined,
): Pick<Workload["spec"], "route" | "methods"> {
  const [route, methods] = [keep(request.route, before?.route), keep(request.methods, before?.methods)];
  if (!methods || methods.includes(ANY_METHOD)) return { route };
  if (!route && request.methods)
    throw refusal(say("field_invalid", { field: "methods", reason: say("needs_route") }));
  return { route, methods: route ? methods : undefined };
}

function workloadMapping(kind: Kind<Workload>): ResourceMapping<Workload, wire.WorkloadRequest> {
  const isService = kind === SlessServices;
  return {
    kind,
    informerIn: (cache) => (isService ? cache.services : cache.functions),
    request: wire.workloadRequest,
    readOnly: readOnlyFields(wire.workloadView, wire.workloadRequest),
    specFor(request, current) {
      const before = current?.spec;

      const spec = {
        ...programFor(request, before),
        ...changedSettings(before ?? {}, request, workloadOnlyKeys),
        replicas: request.replicas ?? before?.replicas ?? defaults.replicas,
        ...routeFor(request, before),
        rollbackTo: keep(request.rollback_to, before?.rollbackTo),
        attempt: attemptAfter(current),
      };
      if (spec.replicas > 0 && (spec.minScale ?? 0) > spec.replicas)
        throw refusal(say("field_invalid", { field: "min_scale", reason: say("above_replicas") }));

      // Defaults are not stored, so that what was read can be sent back and change nothing.
      return {
        ...spec,
        private: spec.private || undefined,
        minScale: spec.minScale === defaultMinScale(isService) ? undefined : spec.minScale,
      };
    },
    programIn: (spec) => spec,
    routesOf({ metadata, spec: { route, methods = [ANY_METHOD] } }) {
      if (route) return [toRoute(metadata, { url: route, methods })];
      return isService ? heldForms(routeTo(metadata.name, metadata)) : [];
    },
    viewOf: (workload, addresses) => workloadViewOf(kind, workload, addresses),
  };
}

const triggers: ResourceMapping<Trigger, wire.TriggerRequest> = {
  kind: Triggers,
  informerIn: (cache) => cache.triggers,
  request: wire.triggerRequest,
  readOnly: readOnlyFields(wire.triggerView, wire.triggerRequest),
  specFor(request, current) {
    const type = required("type", request.type ?? current?.spec.type);
    const before = type === current?.spec.type ? current.spec : undefined;
    const spec = {
      type,
      functionRef: required("function_ref", request.function_ref ?? current?.spec.functionRef),
      schedule: keep(request.schedule, before?.schedule),
      queue: keep(request.queue, before?.queue),
      maxRetries: keep(request.max_retries, before?.maxRetries),
      enabled: request.enabled ?? current?.spec.enabled ?? true,
    };
    for (const [field, value, owner] of [
      ["schedule", spec.schedule, "cron"],
      ["queue", spec.queue, "queue"],
      ["max_retries", spec.maxRetries, "queue"],
    ] as const) {
      if (type !== owner && value !== undefined)
        throw refusal(say("field_invalid", { field, reason: say("only_for_trigger_type", { type: owner }) }));
      if (type === owner && field !== "max_retries") required(field, value);
    }
    return spec;
  },
  programIn: () => undefined,
  routesOf: ({ metadata, spec }) =>
    spec.type === "http" ? heldForms(routeTo(spec.functionRef, metadata)) : [],
  viewOf: triggerViewOf,
};

const jobs: ResourceMapping<FunctionJob, wire.JobRequest> = {
  kind: FunctionJobs,
  informerIn: (cache) => cache.jobs,
  request: wire.jobRequest,
  readOnly: readOnlyFields(wire.jobView, wire.jobRequest),
  specFor(request, current) {
    const before = current?.spec;
    const functionRef = keep(request.function_ref, before?.functionRef);
    const runtime = keep(request.runtime, before?.program?.runtime);
    if (Boolean(functionRef) === Boolean(runtime))
      throw refusal(say("field_invalid", { field: "function_ref", reason: say("function_or_code") }));
    if (current && Boolean(runtime) !== Boolean(before?.program))
      throw refusal(say("field_invalid", { field: "function_ref", reason: say("job_source_fixed") }));
    if (functionRef) refuseProgramFields(request);
    return {
      functionRef,
      program: runtime && programFor(request, before?.program),
      eventJson: request.event_json ?? before?.eventJson ?? "{}",
      timeoutSec: keep(request.timeout_sec, before?.timeoutSec) ?? defaults.timeoutSec,
      runId: request.run_id ?? before?.runId ?? 0,
      attempt: attemptAfter(current),
    };
  },
  programIn: (spec) => spec.program,
  routesOf: () => [],
  viewOf: jobViewOf,
};

/** By the path's segment. */
export const resourceMappings: Record<string, ResourceMapping> = {
  functions: workloadMapping(SlessFunctions),
  services: workloadMapping(SlessServices),
  triggers,
  jobs,
};
