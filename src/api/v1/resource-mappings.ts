import type { z } from "zod";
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
import { validateHandlerStyle } from "#languages/handler-styles.ts";
import { languageNamed } from "#languages/index.ts";
import type { Kind } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import * as wire from "./protocol.ts";
import type { ResourceMapping } from "./resource-mapping.ts";
import { jobViewOf, triggerViewOf, workloadViewOf } from "./views.ts";

function refusal(message: string): Problem {
  return new Problem("bad_request", message);
}

function required<T>(field: string, value: T | undefined): T {
  if (value === undefined) throw refusal(`${field}: is required`);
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
  const env = request.env_vars ?? current?.env ?? {};
  const runtime = required("runtime", request.runtime ?? current?.runtime);
  const style = keep(request.handler_style, current?.handlerStyle);
  const language = languageNamed(runtime);
  const complaint = language && validateHandlerStyle(language, style);
  if (complaint) throw refusal(`handler_style: ${complaint}`);
  return {
    runtime,
    entrypoint: keep(request.entrypoint, current?.entrypoint) || undefined,
    handlerStyle: style === "auto" ? undefined : style,
    buildCommand: keep(request.build_command, current?.buildCommand),
    memoryMb: request.memory_mb ?? current?.memoryMb ?? defaults.memoryMb,
    timeoutSec: request.timeout_sec ?? current?.timeoutSec ?? defaults.timeoutSec,
    buildTimeoutSec: request.build_timeout_sec ?? current?.buildTimeoutSec ?? defaults.buildTimeoutSec,
    env: Object.keys(env).length > 0 ? env : undefined,
    archive: current?.archive,
    secretEnv: current?.secretEnv,
    buildEnv: current?.buildEnv,
  };
}

/** A job with `function_ref` runs that function as it is. */
function refuseProgramFields(request: wire.JobRequest): void {
  for (const field of ["env_vars", "secret_env_vars", "build_env_vars"] as const) {
    if (Object.keys(request[field] ?? {}).length > 0)
      throw refusal(`${field}: a job with function_ref has the variables of that function`);
  }
  if ((request.handler_style ?? "auto") !== "auto")
    throw refusal("handler_style: a job with function_ref has the style of that function");
  if (typeof request.build_command === "string")
    throw refusal("build_command: a job with function_ref builds nothing");
}

/** Writing to an object that has failed asks for another try, even if nothing else changes. */
function attemptAfter(current: Workload | FunctionJob | undefined): number | undefined {
  const hasFailed = current && isObserved(current) && current.status?.phase === "Failed";
  return hasFailed ? (current.spec.attempt ?? 0) + 1 : current?.spec.attempt;
}

function workloadMapping(kind: Kind<Workload>): ResourceMapping<Workload, wire.WorkloadRequest> {
  const isService = kind === SlessServices;
  return {
    kind,
    informerIn: (cache) => (isService ? cache.services : cache.functions),
    request: wire.workloadRequest,
    readOnly: readOnlyFields(wire.workloadView, wire.workloadRequest),
    specFor: (request, current) => ({
      ...programFor(request, current?.spec),
      replicas: request.replicas ?? current?.spec.replicas ?? defaults.replicas,
      attempt: attemptAfter(current),
    }),
    programIn: (spec) => spec,
    routedFunction: ({ metadata }) => (isService ? metadata.name : undefined),
    viewOf: (workload, urlOf) => workloadViewOf(workload, isService ? urlOf(workload.metadata.name) : null),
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
        throw refusal(`${field}: is only for a trigger of type ${owner}`);
      if (type === owner && field !== "max_retries") required(field, value);
    }
    return spec;
  },
  programIn: () => undefined,
  routedFunction: ({ spec }) => (spec.type === "http" ? spec.functionRef : undefined),
  viewOf: (trigger, urlOf) =>
    triggerViewOf(trigger, trigger.spec.type === "http" ? urlOf(trigger.spec.functionRef) : null),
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
      throw refusal("function_ref: give either this, or runtime with code");
    if (current && Boolean(runtime) !== Boolean(before?.program))
      throw refusal(
        "function_ref: a job cannot change between a function and code of its own. Replace the job",
      );
    if (functionRef) refuseProgramFields(request);
    return {
      functionRef,
      program: runtime && programFor(request, before?.program),
      eventJson: request.event_json ?? before?.eventJson ?? "{}",
      timeoutSec: request.timeout_sec ?? before?.timeoutSec ?? defaults.timeoutSec,
      runId: request.run_id ?? before?.runId ?? 0,
      attempt: attemptAfter(current),
    };
  },
  programIn: (spec) => spec.program,
  routedFunction: () => undefined,
  viewOf: jobViewOf,
};

/** By the path's segment. */
export const resourceMappings: Record<string, ResourceMapping> = {
  functions: workloadMapping(SlessFunctions),
  services: workloadMapping(SlessServices),
  triggers,
  jobs,
};
