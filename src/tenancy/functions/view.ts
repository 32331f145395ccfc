// A function as the console shows it, whichever tool made it.
import { z } from "zod";
import { buildFailureOf, isReady } from "#fission/builds.ts";
import { revisionOf } from "#fission/code-identity.ts";
import { nextRuns, parseSchedule, scheduleComplaint } from "#fission/cron.ts";
import { failureOf } from "#fission/deploy/attempts.ts";
import { memoryMbOf } from "#fission/deploy/environments.ts";
import { settingsIn } from "#fission/deploy/function-object.ts";
import { routeKey } from "#fission/deploy/simple-functions.ts";
import { intentOf, isDeploying } from "#fission/deploy/version.ts";
import { languageOfImage } from "#fission/languages/index.ts";
import { annotations, isSimple, OPERATOR } from "#fission/marks.ts";
import type { FissionFunction } from "#fission/objects/kinds.ts";
import { routeOf } from "#fission/routes.ts";
import { tenantCodec } from "#tenancy/codec.ts";
import type { Parts } from "./inventory.ts";

const text = z.string().nullable();

export const functionView = z.object({
  name: z.string(),
  warnings: z.array(z.string()).optional().describe("From the review of the code that this request sent."),
  kind: z
    .enum(["simple", "plain"])
    .describe("`plain` is a Function that was made as such, with no adapter and no versions."),
  managed_by: text.describe("The tool that deployed it, such as `terraform`, where that is known."),
  read_only: z.boolean().describe("True for what the operator owns, which is changed through the sless API."),
  revision: text.describe("Of the code that was submitted last."),
  language: text,
  environment: text,
  entrypoint: text,
  package: text,
  status: z.enum(["building", "ready", "failed"]).describe("Of the latest deploy."),
  buildError: text,
  serving: z
    .boolean()
    .describe("Whether some version answers, which an older one may while the status is not `ready`."),
  route: text,
  methods: z.array(z.string()),
  httptrigger: text,
  url: text,
  private: z.boolean(),
  schedule: z.object({ cron: z.string(), time_zone: text, next_runs: z.array(z.string()) }).nullable(),
  memory_mb: z.number().nullable(),
  timeout_sec: z.number(),
  min_scale: z.number(),
  max_scale: z.number(),
  can_roll_back: z.boolean(),
  created_at: text,
  expires_at: text,
});

export type FunctionView = z.infer<typeof functionView>;

export function viewOf(parts: Parts, publicUrl: string): FunctionView {
  const { key, fn } = parts;
  const { route, cron, ...rest } = fn ? liveSettings(parts, fn) : intendedSettings(parts);
  return {
    name: key.name,
    kind: !fn || isSimple(fn) ? "simple" : "plain",
    ...placeOf(parts),
    ...statusOf(parts),
    ...rest,
    read_only: rest.managed_by === OPERATOR,
    revision: latestRevision(parts),
    route: route?.path ?? null,
    methods: route?.methods ?? [],
    httptrigger: route?.trigger ?? null,
    url: route ? publicUrl + tenantCodec.storedPath(key.namespace, route.path) : null,
    schedule: cron ? scheduleView(cron) : null,
  };
}

export function latestRevision({ pkg, attempt }: Parts): string | null {
  const latest = attempt ?? pkg;
  return (latest && revisionOf(latest)) ?? null;
}

function placeOf({
  fn,
  pkg,
  attempt,
  environment,
}: Parts): Pick<FunctionView, "language" | "environment" | "package" | "memory_mb"> {
  return {
    language: (environment && languageOfImage(environment.spec.runtime.image)?.name) ?? null,
    environment: (fn ?? attempt)?.spec.environment.name || null,
    package: (pkg ?? attempt)?.metadata.name ?? null,
    memory_mb: (environment && memoryMbOf(environment)) || null,
  };
}

type Settings = Pick<
  FunctionView,
  | "managed_by"
  | "entrypoint"
  | "private"
  | "timeout_sec"
  | "min_scale"
  | "max_scale"
  | "can_roll_back"
  | "created_at"
  | "expires_at"
> & { route?: { path: string; methods: string[]; trigger: string }; cron?: string };

function liveSettings({ key, routes, schedules }: Parts, fn: FissionFunction): Settings {
  const settings = settingsIn(fn, tenantCodec);
  const trigger = routes.find(({ metadata }) => metadata.name === routeKey(key).name) ?? routes[0];
  const route = trigger && { ...routeOf(trigger.spec), trigger: trigger.metadata.name };
  return {
    ...outerView(settings),
    entrypoint: (isSimple(fn) ? settings.entrypoint : fn.spec.package.functionName) || null,
    route: route && { ...route, path: tenantCodec.visiblePath(key.namespace, route.path) },
    cron: schedules[0]?.spec.cron,
    can_roll_back: Boolean(fn.metadata.annotations?.[annotations.previous]),
    created_at: fn.metadata.creationTimestamp ?? null,
    expires_at: fn.metadata.annotations?.[annotations.expiresAt] ?? null,
  };
}

/** For a function whose first deploy has not ended well, or not yet. */
function intendedSettings({ key, attempt }: Parts): Settings {
  const intent = attempt && intentOf(attempt);
  if (!intent) throw new TypeError(`${key.name} has neither a Function nor an attempt.`);
  const { settings, acceptedAt = 0 } = intent;
  return {
    ...outerView(settings),
    entrypoint: settings.entrypoint ?? null,
    route: settings.route && {
      path: settings.route.url,
      methods: settings.route.methods,
      trigger: routeKey(key).name,
    },
    cron: settings.schedule,
    can_roll_back: false,
    created_at: attempt.metadata.creationTimestamp ?? null,
    expires_at: settings.ttlSec ? new Date(acceptedAt + settings.ttlSec * 1000).toISOString() : null,
  };
}

function outerView(
  settings: ReturnType<typeof settingsIn>,
): Pick<FunctionView, "managed_by" | "private" | "timeout_sec" | "min_scale" | "max_scale"> {
  const { managedBy, timeoutSec, minScale, maxScale } = settings;
  return {
    managed_by: managedBy ?? null,
    private: settings.private,
    timeout_sec: timeoutSec,
    min_scale: minScale,
    max_scale: maxScale,
  };
}

function statusOf(parts: Parts): Pick<FunctionView, "status" | "buildError" | "serving"> {
  const { fn, pkg, attempt } = parts;
  const flaw = fn && flawOf(parts, fn);
  const serving = fn !== undefined && !flaw && (!pkg || isReady(pkg));
  const buildError = (attempt ? failureOf(attempt) : flaw) ?? null;
  if (buildError) return { status: "failed", buildError, serving };
  const isUnderWay = attempt !== undefined || !serving || (pkg !== undefined && isDeploying(pkg));
  return { status: isUnderWay ? "building" : "ready", buildError, serving };
}

function flawOf({ pkg, environment }: Parts, { spec }: FissionFunction): string | undefined {
  if (spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "container") return undefined;
  if (!pkg) return `Its Package, ${spec.package.packageref?.name}, does not exist.`;
  return (
    buildFailureOf(pkg) ??
    (environment ? undefined : `Its Environment, ${spec.environment.name}, does not exist.`)
  );
}

export function scheduleView(cron: string): NonNullable<FunctionView["schedule"]> {
  const schedule = scheduleComplaint(cron) ? undefined : parseSchedule(cron);
  return { cron, time_zone: schedule?.timeZone ?? null, next_runs: schedule ? nextRuns(schedule) : [] };
}
