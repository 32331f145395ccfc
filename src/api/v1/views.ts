// Objects as the API shows them. A status that speaks of an older spec is never shown as the present one.

import { currentWarningsOf, pickedStyleOf } from "#controller/load-status.ts";
import {
  defaults,
  type FunctionJob,
  isObserved,
  type ResourceSpec,
  type Trigger,
  type Workload,
} from "#controller/objects.ts";
import type { ApiObject } from "#store/store.ts";
import type { JobView, TriggerView, WorkloadView } from "./protocol.ts";

type Identity = Pick<WorkloadView, "name" | "namespace" | "uid" | "created_at">;
type ProgramView = Pick<
  WorkloadView,
  | "entrypoint"
  | "handler_style"
  | "build_command"
  | "memory_mb"
  | "build_timeout_sec"
  | "env_vars"
  | "secret_env_names"
  | "secrets_revision"
  | "build_env_names"
  | "build_env_revision"
  | "code"
>;

function identityOf({ metadata: { name, namespace, uid = "", creationTimestamp } }: ApiObject): Identity {
  return { name, namespace, uid, created_at: creationTimestamp ?? null };
}

function programViewOf(program: Partial<ResourceSpec> = {}): ProgramView {
  const { archive, secretEnv, buildEnv } = program;
  return {
    entrypoint: program.entrypoint ?? null,
    handler_style: program.handlerStyle ?? "auto",
    build_command: program.buildCommand ?? null,
    memory_mb: program.memoryMb ?? defaults.memoryMb,
    build_timeout_sec: program.buildTimeoutSec ?? defaults.buildTimeoutSec,
    env_vars: program.env ?? {},
    secret_env_names: secretEnv?.names ?? [],
    secrets_revision: revisionOf(secretEnv),
    build_env_names: buildEnv?.names ?? [],
    build_env_revision: revisionOf(buildEnv),
    code: archive ? { hash: archive.hash, files: archive.files ?? {} } : null,
  };
}

function revisionOf(variables: ResourceSpec["secretEnv"]): string {
  return variables?.secretName.split("-").at(-1) ?? "";
}

function loadViewOf(
  object: Workload | FunctionJob,
): Pick<WorkloadView, "detected_handler_style" | "warnings"> {
  const warnings = currentWarningsOf(object);
  return { detected_handler_style: pickedStyleOf(object) ?? null, ...(warnings.length > 0 && { warnings }) };
}

export function workloadViewOf(workload: Workload, url: string | null): WorkloadView {
  const { spec, status } = workload;
  const present = isObserved(workload) ? status : undefined;
  const phase = present?.phase ?? (spec.archive ? "Building" : "Pending");
  return {
    ...identityOf(workload),
    ...programViewOf(spec),
    ...loadViewOf(workload),
    runtime: spec.runtime,
    timeout_sec: spec.timeoutSec,
    replicas: spec.replicas,
    settled: phase !== "Building",
    phase,
    message: present?.message ?? null,
    image_ref: status?.image ?? null,
    last_built_at: status?.lastBuiltAt ?? null,
    url,
  };
}

export function triggerViewOf(trigger: Trigger, url: string | null): TriggerView {
  const { spec, status } = trigger;
  const present = isObserved(trigger) ? status : undefined;
  return {
    ...identityOf(trigger),
    type: spec.type,
    function_ref: spec.functionRef,
    schedule: spec.schedule ?? null,
    queue: spec.queue ?? null,
    max_retries: spec.maxRetries ?? null,
    enabled: spec.enabled,
    settled: present !== undefined,
    active: present?.active ?? false,
    message: present?.message ?? null,
    trigger_url: url,
    last_schedule_time: status?.lastScheduleTime ?? null,
  };
}

export function jobViewOf(job: FunctionJob): JobView {
  const { spec, status } = job;
  const present = isObserved(job) || status?.phase === "Running" ? status : undefined;
  const phase = present?.phase ?? "Pending";
  return {
    ...identityOf(job),
    ...programViewOf(spec.program),
    ...loadViewOf(job),
    runtime: spec.program?.runtime ?? null,
    function_ref: spec.functionRef ?? null,
    timeout_sec: spec.timeoutSec,
    run_id: spec.runId,
    event_json: spec.eventJson,
    settled: phase !== "Pending" && phase !== "Running",
    phase,
    job_message: present?.message ?? null,
    last_run_id: status?.runId ?? 0,
    job_name: status?.jobName ?? null,
    start_time: status?.startTime ?? null,
    completion_time: status?.completionTime ?? null,
  };
}
