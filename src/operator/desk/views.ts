// Objects as the API shows them. A status that speaks of an older spec is never shown as the present one.
import type { ApiObject } from "#objects/store.ts";
import {
  defaults,
  type FunctionJob,
  isObserved,
  type Program,
  type Trigger,
  type Workload,
} from "#operator/objects.ts";
import type { JobView, TriggerView, WorkloadView } from "#operator/wire.ts";

type Identity = Pick<WorkloadView, "name" | "namespace" | "uid" | "created_at">;
type ProgramView = Pick<
  WorkloadView,
  | "entrypoint"
  | "memory_mb"
  | "build_timeout_sec"
  | "env_vars"
  | "secret_env_names"
  | "secrets_revision"
  | "code"
>;

function identityOf({ metadata: { name, namespace, uid = "", creationTimestamp } }: ApiObject): Identity {
  return { name, namespace, uid, created_at: creationTimestamp ?? null };
}

function programViewOf(program: Partial<Program> = {}): ProgramView {
  const { archive, secretEnv } = program;
  return {
    entrypoint: program.entrypoint ?? null,
    memory_mb: program.memoryMb ?? defaults.memoryMb,
    build_timeout_sec: program.buildTimeoutSec ?? defaults.buildTimeoutSec,
    env_vars: program.env ?? {},
    secret_env_names: secretEnv?.names ?? [],
    secrets_revision: secretEnv?.secretName.split("-").at(-1) ?? "",
    code: archive ? { hash: archive.hash, files: archive.files ?? {} } : null,
  };
}

export function workloadViewOf(workload: Workload, url: string | null): WorkloadView {
  const { spec, status } = workload;
  const present = isObserved(workload) ? status : undefined;
  const phase = present?.phase ?? (spec.archive ? "Building" : "Pending");
  return {
    ...identityOf(workload),
    ...programViewOf(spec),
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
