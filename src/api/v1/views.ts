// Objects as the API shows them. A status that is not current is never shown as if it were.

import { codeKeys, defaultMinScale, workloadOnlyKeys } from "#controller/constants.ts";
import { currentWarningsOf, pickedStyleOf } from "#controller/load-status.ts";
import {
  ADOPTED,
  defaults,
  type FunctionJob,
  isObserved,
  type ResourceSpec,
  SlessServices,
  type Trigger,
  type Workload,
} from "#controller/objects.ts";
import { ownPathOf } from "#controller/routes.ts";
import { waitReasonIn } from "#functions/build-wait.ts";
import { ANY_METHOD } from "#functions/function-route.ts";
import { namedSettings } from "#functions/settings.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { scheduleWarnings } from "#triggers/cron.ts";
import type { CodeView, JobView, TriggerView, WorkloadView } from "./protocol.ts";
import type { Addresses } from "./resource-mapping.ts";

type Identity = Pick<WorkloadView, "name" | "namespace" | "uid" | "created_at">;

/** An adopted function keeps the uid that it had before there was an object. */
function identityOf({
  metadata: { name, namespace, uid = "", creationTimestamp, annotations },
}: ApiObject): Identity {
  return { name, namespace, uid: annotations?.[ADOPTED] ?? uid, created_at: creationTimestamp ?? null };
}

function programViewOf(program: Partial<ResourceSpec> = {}, message?: string): CodeView {
  const { archive, secretEnv, buildEnv } = program;
  return {
    ...namedSettings({ ...defaults, ...program }, codeKeys),
    build_timeout_sec: program.buildTimeoutSec ?? defaults.buildTimeoutSec,
    build_wait: waitReasonIn(message) ?? null,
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
  others: string[] = [],
): Pick<WorkloadView, "detected_handler_style" | "warnings"> {
  const warnings = [...new Set([...currentWarningsOf(object), ...others])];
  return { detected_handler_style: pickedStyleOf(object) ?? null, ...(warnings.length > 0 && { warnings }) };
}

function rollbackWarnings(version: number | undefined, phase: string): string[] {
  if (!version || phase !== "Ready") return [];
  return [say("version_pinned", { version })];
}

export function workloadViewOf(kind: Kind, workload: Workload, { urlOf, appUrlOf }: Addresses): WorkloadView {
  const path = ownPathOf(kind, workload);
  const { spec, status } = workload;
  const present = isObserved(workload) ? status : undefined;
  const phase = present?.phase ?? (spec.archive ? "Building" : "Pending");
  return {
    ...identityOf(workload),
    ...programViewOf(spec, present?.message),
    ...loadViewOf(workload, [
      ...rollbackWarnings(spec.rollbackTo, phase),
      ...scheduleWarnings(spec.schedule),
    ]),
    runtime: spec.runtime,
    ...namedSettings({ minScale: defaultMinScale(kind === SlessServices), ...spec }, workloadOnlyKeys),
    replicas: spec.replicas,
    route: spec.route ?? null,
    methods: spec.methods ?? [ANY_METHOD],
    rollback_to: spec.rollbackTo ?? null,
    version: status?.version ?? null,
    rollout_status: present?.rollout ?? null,
    settled: phase !== "Building",
    phase,
    message: present?.message ?? null,
    image_ref: status?.image ?? null,
    last_built_at: status?.lastBuiltAt ?? null,
    ...(path
      ? { url: urlOf(path), app_url: appUrlOf(workload.metadata.name) }
      : { url: null, app_url: null }),
  };
}

export function triggerViewOf(trigger: Trigger, { urlOf, appUrlOf }: Addresses): TriggerView {
  const { spec, status } = trigger;
  const present = isObserved(trigger) ? status : undefined;
  const warnings = scheduleWarnings(spec.schedule);
  return {
    ...identityOf(trigger),
    ...(warnings.length > 0 && { warnings }),
    type: spec.type,
    function_ref: spec.functionRef,
    schedule: spec.schedule ?? null,
    queue: spec.queue ?? null,
    max_retries: spec.maxRetries ?? null,
    enabled: spec.enabled,
    settled: present !== undefined,
    active: present?.active ?? false,
    message: present?.message ?? null,
    trigger_url: spec.type === "http" ? urlOf(`/${spec.functionRef}`) : null,
    app_url: spec.type === "http" ? appUrlOf(spec.functionRef) : null,
    last_schedule_time: status?.lastScheduleTime ?? null,
  };
}

export function jobViewOf(job: FunctionJob): JobView {
  const { spec, status } = job;
  const present = isObserved(job) || status?.phase === "Running" ? status : undefined;
  const phase = present?.phase ?? "Pending";
  return {
    ...identityOf(job),
    ...programViewOf(spec.program, present?.message),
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
