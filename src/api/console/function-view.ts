// A function as the console shows it, whichever tool made it.
import { z } from "zod";
import { buildFailureOf, isReady } from "#backends/fission/builds.ts";
import { revisionOf } from "#backends/fission/code-identity.ts";
import { memoryMbOf } from "#backends/fission/environments.ts";
import { settingsIn } from "#backends/fission/function-object.ts";
import type { FunctionObjects } from "#backends/fission/function-objects.ts";
import { basePathOf, functionRouteOf } from "#backends/fission/function-route.ts";
import type { FissionFunction, HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { routeOf, withPaths } from "#backends/fission/routes.ts";
import { intentOf, isDeploying } from "#backends/fission/version.ts";
import { failureOf } from "#functions/attempts.ts";
import { routeKey } from "#functions/deploy-request.ts";
import { loadReportOf, warningsOf, withRouteFor } from "#functions/load-report.ts";
import { handlerStyles, styleSettings } from "#languages/handler-styles.ts";
import { languageOfImage } from "#languages/index.ts";
import { annotations, isSimple, OPERATOR } from "#store/labels.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { nextRuns, parseSchedule, validateSchedule } from "#triggers/cron.ts";

const text = z.string().nullable();

export const functionView = z.object({
  name: z.string(),
  warnings: z
    .array(z.string())
    .optional()
    .describe(
      "From the review of the code that this request sent and, unless it is building, about the version that serves.",
    ),
  kind: z
    .enum(["simple", "plain"])
    .describe("`plain` is a Function that was made as such, with no adapter and no versions."),
  managed_by: text.describe("The tool that deployed it, such as `terraform`, where that is known."),
  read_only: z.boolean().describe("True for what the operator owns, which is changed through the sless API."),
  revision: text.describe("Of the code that was submitted last."),
  language: text,
  environment: text,
  entrypoint: text,
  handler_style: z
    .enum(handlerStyles)
    .nullable()
    .describe("The style that was picked for the version that serves."),
  requested_handler_style: z
    .enum(styleSettings)
    .nullable()
    .describe("The setting. A plain function has none."),
  build_command: text,
  build_env_vars: z.array(z.string()).describe("Names only."),
  package: text,
  status: z.enum(["building", "ready", "failed"]).describe("Of the latest deploy."),
  buildError: text,
  serving: z
    .boolean()
    .describe("Whether some version answers, which an older one may while the status is not `ready`."),
  route: text.describe("With `/*` at its end if it takes all paths below it too."),
  methods: z.array(z.string()).describe('`["*"]` is every method.'),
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

export function viewOf(parts: FunctionObjects, publicUrl: string): FunctionView {
  const { key, fn, pkg } = parts;
  const { route, cron, ...rest } = fn ? liveSettings(parts, fn) : intendedSettings(parts);
  const status = statusOf(parts);
  // During a build they would be taken for the new code's.
  const warnings = pkg && status.status !== "building" ? warningsOf(pkg, route) : [];
  return {
    name: key.name,
    ...(warnings.length > 0 && { warnings }),
    kind: !fn || isSimple(fn) ? "simple" : "plain",
    ...placeOf(parts),
    ...status,
    ...handlerOf(parts),
    ...rest,
    read_only: rest.managed_by === OPERATOR,
    revision: latestRevision(parts),
    route: route?.url ?? null,
    methods: route?.methods ?? [],
    httptrigger: route?.trigger ?? null,
    url: route ? publicUrl + tenantPrefixing.storedPath(key.namespace, basePathOf(route.url)) : null,
    schedule: cron ? scheduleView(cron) : null,
  };
}

export function latestRevision({ pkg, attempt }: FunctionObjects): string | null {
  const latest = attempt ?? pkg;
  return (latest && revisionOf(latest)) ?? null;
}

function placeOf({
  fn,
  pkg,
  attempt,
  environment,
}: FunctionObjects): Pick<FunctionView, "language" | "environment" | "package" | "memory_mb"> {
  return {
    language: (environment && languageOfImage(environment.spec.runtime.image)?.name) ?? null,
    environment: (fn ?? attempt)?.spec.environment.name || null,
    package: (pkg ?? attempt)?.metadata.name ?? null,
    memory_mb: (environment && memoryMbOf(environment)) || null,
  };
}

export type HandlerView = Pick<
  FunctionView,
  "handler_style" | "requested_handler_style" | "build_command" | "build_env_vars"
>;

function handlerOf({ fn, pkg, attempt }: FunctionObjects): HandlerView {
  if (fn && !isSimple(fn))
    return { handler_style: null, requested_handler_style: null, build_command: null, build_env_vars: [] };
  const version = fn ? pkg : attempt;
  const intent = version && intentOf(version);
  return {
    handler_style: (pkg && loadReportOf(pkg).style) ?? null,
    requested_handler_style: intent?.settings.handlerStyle ?? "auto",
    build_command: intent?.settings.buildCommand ?? null,
    build_env_vars: intent?.buildSecrets?.names ?? [],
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
> & { route?: { url: string; methods: string[]; trigger: string }; cron?: string };

function liveSettings({ key, routes, schedules }: FunctionObjects, fn: FissionFunction): Settings {
  const settings = settingsIn(fn, tenantPrefixing);
  const trigger = routes.find(({ metadata }) => metadata.name === routeKey(key).name) ?? routes[0];
  return {
    ...outerView(settings),
    entrypoint: (isSimple(fn) ? settings.entrypoint : fn.spec.package.functionName) || null,
    route: trigger && routeView(trigger, isSimple(fn)),
    cron: schedules[0]?.spec.cron,
    can_roll_back: Boolean(fn.metadata.annotations?.[annotations.previous]),
    created_at: fn.metadata.creationTimestamp ?? null,
    expires_at: fn.metadata.annotations?.[annotations.expiresAt] ?? null,
  };
}

/** A plain function's route is shown as Fission has it, without `/*` and `*`. */
function routeView(stored: HttpTrigger, isOfSimpleFunction: boolean): Settings["route"] {
  const { namespace, name } = stored.metadata;
  const trigger = withPaths(stored, (path) => tenantPrefixing.visiblePath(namespace, path));
  if (isOfSimpleFunction) return { ...functionRouteOf(trigger), trigger: name };
  const { path, methods } = routeOf(trigger.spec);
  return { url: path, methods, trigger: name };
}

/** For a function whose first deploy has not ended well, or not yet. */
function intendedSettings({ key, attempt }: FunctionObjects): Settings {
  const intent = attempt && intentOf(attempt);
  if (!intent) throw new TypeError(`${key.name} has neither a Function nor an attempt.`);
  const { acceptedAt = 0 } = intent;
  const settings = withRouteFor(attempt, intent.settings);
  return {
    ...outerView(settings),
    entrypoint: settings.entrypoint ?? null,
    route: settings.route && { ...settings.route, trigger: routeKey(key).name },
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

function statusOf(parts: FunctionObjects): Pick<FunctionView, "status" | "buildError" | "serving"> {
  const { fn, pkg, attempt } = parts;
  const flaw = fn && flawOf(parts, fn);
  const serving = fn !== undefined && !flaw && (!pkg || isReady(pkg));
  const buildError = (attempt ? failureOf(attempt) : flaw) ?? null;
  if (buildError) return { status: "failed", buildError, serving };
  const isUnderWay = attempt !== undefined || !serving || (pkg !== undefined && isDeploying(pkg));
  return { status: isUnderWay ? "building" : "ready", buildError, serving };
}

function flawOf({ pkg, environment }: FunctionObjects, { spec }: FissionFunction): string | undefined {
  if (spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "container") return undefined;
  if (!pkg) return `Its Package, ${spec.package.packageref?.name}, does not exist.`;
  return (
    buildFailureOf(pkg) ??
    (environment ? undefined : `Its Environment, ${spec.environment.name}, does not exist.`)
  );
}

export function scheduleView(cron: string): NonNullable<FunctionView["schedule"]> {
  const schedule = validateSchedule(cron) ? undefined : parseSchedule(cron);
  return { cron, time_zone: schedule?.timeZone ?? null, next_runs: schedule ? nextRuns(schedule) : [] };
}
