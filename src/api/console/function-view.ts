// A function as the console shows it, whichever door made it.

import { z } from "zod";
import { attemptOf, codeAttemptOf, expiryOfAttempt } from "#functions/attempts.ts";
import type { LiveFunction, StoredFunction } from "#functions/backend.ts";
import type { CodeIdentity } from "#functions/code-identity.ts";
import { concurrencyWarningsOf } from "#functions/concurrency.ts";
import {
  type Declaration,
  type Declarations,
  standingDeclaration,
  undeployedChange,
} from "#functions/declarations.ts";
import { noSuchFunction } from "#functions/deploy-request.ts";
import { trafficOf, trafficWarningsOf } from "#functions/description.ts";
import { basePathOf, routeKey, takesSubpaths } from "#functions/function-route.ts";
import type { RolloutStatus } from "#functions/rollout-status.ts";
import type { Route } from "#functions/route.ts";
import { EVENT_ENTRYPOINT, keysExcept, namedSettings } from "#functions/settings.ts";
import { rolloutStatus, viewFields } from "#functions/spec.ts";
import { versionBefore } from "#functions/traffic.ts";
import {
  keptVersions,
  numberOf,
  rolloutVersionOf,
  type StoredSpec,
  type Version,
  warningsOf,
  withRouteFor,
} from "#functions/version.ts";
import { handlerStyles, styleSettings } from "#languages/handler-styles.ts";
import { languageNamed } from "#languages/index.ts";
import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { nextRuns, parseSchedule, scheduleWarnings, validateSchedule } from "#triggers/cron.ts";

const text = z.string().nullable();

/** The console shows these others in forms of its own. */
const shownKeys = keysExcept("handlerStyle", "memoryMb", "schedule", "ttlSec");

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
  read_only: z.boolean().describe("True for a job's own code, which is changed through the sless API."),
  revision: text.describe("Of the code that was submitted last."),
  version: z.number().nullable().describe("The number of the version that serves."),
  latest_version: z
    .number()
    .nullable()
    .describe("The number of the newest version, which may have no traffic."),
  traffic: z
    .record(z.string(), z.number())
    .describe("The percentage of calls that each version takes, by its number."),
  rollout_status: rolloutStatus
    .nullable()
    .describe("Of the rollout that the latest change began, if it began one."),
  language: text,
  environment: text,
  ...viewFields(shownKeys),
  max_scale: z.number().describe("The most instances. It is 0 while `/v1` has it switched off."),
  memory_mb: z.number().nullable(),
  handler_style: z
    .enum(handlerStyles)
    .nullable()
    .describe("The style that was picked for the version that serves."),
  requested_handler_style: z
    .enum(styleSettings)
    .nullable()
    .describe("The setting. A plain function has none."),
  build_env_vars: z.array(z.string()).describe("Names only."),
  package: text,
  status: z
    .enum(["building", "ready", "failed"])
    .describe("Of the latest deploy. It is `building` during a rollout too."),
  buildError: text,
  build_wait: text.describe(
    "Why its build has not started, while it waits for a slot. No timeout runs meanwhile.",
  ),
  serving: z
    .boolean()
    .describe("Whether some version answers, which an older one may while the status is not `ready`."),
  route: text.describe("With `/*` at its end if it takes all paths below it too."),
  is_prefix: z
    .boolean()
    .describe("Whether it takes all paths below it, as a route that `/v1` gave it does without the `/*`."),
  route_off: z.boolean().describe("True while the route is switched off."),
  methods: z.array(z.string()).describe('`["*"]` is every method.'),
  httptrigger: text,
  url: text,
  app_url: text.describe(
    "Its own host, where it answers at `/`. Null without a route, or without an apps domain.",
  ),
  schedule: z.object({ cron: z.string(), time_zone: text, next_runs: z.array(z.string()) }).nullable(),
  switched_off: z.boolean().describe("True while `/v1` has its replicas at 0, so that it takes no calls."),
  can_roll_back: z.boolean(),
  rollback_version: z
    .number()
    .nullable()
    .describe(
      "The version to roll back to, to undo the latest change. After a deploy that failed, and during a split or a rollout, that is the live one.",
    ),
  created_at: text,
  expires_at: text,
});
export type FunctionView = z.infer<typeof functionView>;

/** A function that exists, or that an object declares, or both. */
export interface KnownFunction extends StoredFunction {
  declared?: Declaration;
}

export interface ViewContext {
  declarations: Declarations;
  urlOf(namespace: string, path: string): string;
  appUrlOf(key: ObjectKey): string | null;
}

export function viewOf(fn: KnownFunction, context: ViewContext): FunctionView {
  const { key, live, declared } = fn;
  const settings = settingsOf(fn);
  const status = statusOf(fn);
  // During a build they would be taken for the new code's.
  const ofVersion =
    live?.version && status.status !== "building"
      ? [
          ...warningsOf(live.version, live.triggers?.route),
          ...trafficWarningsOf(live),
          ...concurrencyWarningsOf(live),
        ]
      : [];
  const triggers = triggerViewOf(fn, context);
  const warnings = [...ofVersion, ...scheduleWarnings(triggers.schedule?.cron)];
  return {
    name: key.name,
    ...(warnings.length > 0 && { warnings }),
    kind: live?.isPlain ? "plain" : "simple",
    managed_by: settings.managedBy ?? null,
    read_only: declared?.isJob ?? false,
    revision: latestRevision(fn),
    language: languageNamed(settings.runtime)?.name ?? null,
    ...namedSettings(
      { ...settings, entrypoint: settings.entrypoint ?? conventionalEntrypoint(fn) },
      shownKeys,
    ),

    build_wait: buildWaitOf(fn),
    ...versionViewOf(fn),
    ...trafficViewOf(fn),
    ...status,
    switched_off: isSwitchedOff(fn),
    rollback_version: rollbackVersionOf(fn, status.status),
    ...triggers,
    ...timesOf(fn),
  };
}

function trafficViewOf(
  fn: KnownFunction,
): Pick<FunctionView, "latest_version" | "traffic" | "rollout_status"> {
  const { traffic, rolloutStatus = null } = trafficOf(fn);
  const [newest] = keptVersions(fn);
  return {
    latest_version: traffic && newest ? numberOf(fn, newest) : null,
    traffic: traffic ?? {},
    rollout_status: rolloutStatus,
  };
}

function timesOf(fn: KnownFunction): Pick<FunctionView, "created_at" | "expires_at"> {
  const { live, declared } = fn;
  const attempt = attemptOf(fn);
  const expiresAt = live ? live.expiresAt : attempt && new Date(expiryOfAttempt(attempt)).toJSON();
  return { created_at: (declared ?? live ?? attempt)?.createdAt ?? null, expires_at: expiresAt ?? null };
}

/** Until its first deploy has ended well, a function has the settings that were asked for. */
function settingsOf(fn: KnownFunction): StoredSpec {
  const attempt = attemptOf(fn);
  const settings =
    fn.live?.settings ?? (attempt ? withRouteFor(attempt, attempt.settings) : fn.declared?.settings);
  if (!settings) throw noSuchFunction(fn.key);
  return settings;
}

function latestCode(fn: KnownFunction): CodeIdentity | undefined {
  return (
    codeAttemptOf(fn) ??
    undeployedChange(fn, fn.declared) ??
    rolloutVersionOf(fn) ??
    fn.live?.version ??
    fn.declared
  )?.code;
}

export function latestRevision(fn: KnownFunction): string | null {
  return latestCode(fn)?.hash ?? null;
}

/** A plain function's Package is its live version. */
function buildWaitOf({ live, versions }: KnownFunction): string | null {
  const underWay = [...versions.filter(({ state }) => state === "deploying"), live?.version];
  return underWay.find((version) => version?.buildWait)?.buildWait ?? null;
}

function conventionalEntrypoint(fn: KnownFunction): string | undefined {
  const files = latestCode(fn)?.files;
  const hasHandlerFile = !files || Object.keys(files).some((path) => /^handler[./]/.test(path));
  return settingsOf(fn).convention && hasHandlerFile ? EVENT_ENTRYPOINT : undefined;
}

function versionViewOf(
  fn: KnownFunction,
): Pick<
  FunctionView,
  | "memory_mb"
  | "requested_handler_style"
  | "version"
  | "environment"
  | "package"
  | "handler_style"
  | "build_env_vars"
  | "can_roll_back"
> {
  const { live, declared } = fn;
  const version = live ? live.version : attemptOf(fn);
  const { memoryMb, handlerStyle = "auto" } = settingsOf(fn);
  const served = live?.isPlain ? undefined : live?.version;
  return {
    memory_mb: live ? (live.memoryMb ?? null) : memoryMb,
    requested_handler_style: live?.isPlain ? null : handlerStyle,
    version: served ? numberOf(fn, served) : null,
    ...fissionNamesOf(live, version),
    handler_style: served?.loadReport.style ?? null,
    build_env_vars: (version ? version.buildSecrets?.names : declared?.variables.buildNames) ?? [],
    can_roll_back:
      (live?.previous !== undefined || Boolean(live?.serving?.shares.length)) && !declared?.isJob,
  };
}

/** Only on Fission does a version have an Environment, and there it is a Package. */
function fissionNamesOf(
  live: LiveFunction | undefined,
  version: Version | undefined,
): Pick<FunctionView, "environment" | "package"> {
  return {
    environment: (live ?? version)?.environment ?? null,
    package: version?.environment === undefined ? null : version.name,
  };
}

function isLoadable(live: LiveFunction | undefined): boolean {
  return live !== undefined && !live.flaw && (!live.version || live.version.build === "succeeded");
}

function statusOf(fn: KnownFunction): Pick<FunctionView, "status" | "buildError" | "serving"> {
  const { live } = fn;
  const [attempt, declared] = [attemptOf(fn), standingDeclaration(fn, fn.declared)];
  const serving = isLoadable(live) && !whyNotCalled(fn);
  if (declared && declared.status !== "ready")
    return {
      status: declared.status,
      buildError: (declared.status === "failed" && declared.message) || null,
      serving,
    };
  const rollout = trafficOf(fn).rolloutStatus;
  if (rollout?.state === "running") return { status: "building", buildError: null, serving };
  const buildError = failureOf(fn, rollout) ?? null;
  if (buildError) return { status: "failed", buildError, serving };
  const isUnderWay =
    attempt !== undefined || (!isLoadable(live) && !declared) || live?.version?.state === "deploying";
  return { status: isUnderWay ? "building" : "ready", buildError, serving };
}

function failureOf(fn: KnownFunction, rollout: RolloutStatus | undefined): string | undefined {
  const attempt = attemptOf(fn);
  if (attempt) return attempt.failure;
  return rollout?.state === "undone" ? rollout.message : fn.live?.flaw;
}

/** Why the console may not call a function, even if it is deployed. */
export function whyNotCalled(fn: KnownFunction): string | undefined {
  // A call from the console would be a run that no run id asked for.
  if (fn.declared?.isJob) return say("function_is_job");
  return isSwitchedOff(fn) ? say("function_is_off") : undefined;
}

function isSwitchedOff(fn: KnownFunction): boolean {
  return [fn.live, standingDeclaration(fn, fn.declared)].some((it) => it?.settings.maxScale === 0);
}

function rollbackVersionOf(fn: KnownFunction, status: FunctionView["status"]): number | null {
  const { live, declared } = fn;
  if (!live || live.isPlain || declared?.isJob) return null;
  // What failed never replaced the live version, so going back from there would skip it.
  const version =
    status === "failed" && isLoadable(live) && hasFailedSinceLive(fn) ? live.version : versionBefore(fn);
  return version ? numberOf(fn, version) : null;
}

/** Code that failed is kept while changes of settings make further versions. */
function hasFailedSinceLive(fn: KnownFunction): boolean {
  const { version, serving } = fn.live ?? {};
  const failedAt = attemptOf(fn)?.acceptedAt;
  return (
    !failedAt || serving?.rollout?.state === "undone" || failedAt >= Date.parse(version?.createdAt ?? "1970")
  );
}

function intendedTriggers(key: ObjectKey, { route, schedule }: StoredSpec): LiveFunction["triggers"] {
  return { route, schedule, routeName: routeKey(key).name, basePath: route && basePathOf(route.url) };
}

type RouteView = Pick<
  FunctionView,
  "route" | "is_prefix" | "route_off" | "methods" | "httptrigger" | "url" | "app_url"
>;

function triggerViewOf(fn: KnownFunction, context: ViewContext): RouteView & Pick<FunctionView, "schedule"> {
  const { key, live } = fn;
  const own = live ? live.triggers : intendedTriggers(key, settingsOf(fn));
  const other = fn.declared?.isJob ? {} : context.declarations.triggersOf(key);
  const { schedule: cron, scheduleSince } = own?.schedule ? own : other;
  const schedule = cron ? scheduleView(cron, scheduleSince) : null;
  return {
    ...routeViewOf(key, own, other.route, context),
    schedule: schedule && own?.isScheduleOff ? { ...schedule, next_runs: [] } : schedule,
  };
}

function routeViewOf(
  key: ObjectKey,
  own: LiveFunction["triggers"],
  declared: Route | undefined,
  { urlOf, appUrlOf }: ViewContext,
): RouteView {
  const urlsAt = (path: string) => ({ url: urlOf(key.namespace, path), app_url: appUrlOf(key) });
  if (own?.route) {
    const {
      route: { url, methods },
      routeName = null,
      basePath = url,
    } = own;
    return {
      route: url,
      is_prefix: takesSubpaths(url),
      route_off: own.isRouteOff ?? false,
      methods,
      httptrigger: routeName,
      ...urlsAt(basePath),
    };
  }
  if (!declared)
    return {
      route: null,
      is_prefix: false,
      route_off: false,
      methods: [],
      httptrigger: null,
      url: null,
      app_url: null,
    };
  const { path, isPrefix, isOff = false, methods } = declared;
  return { route: path, is_prefix: isPrefix, route_off: isOff, methods, httptrigger: null, ...urlsAt(path) };
}

export function scheduleView(cron: string, since: string | undefined): NonNullable<FunctionView["schedule"]> {
  const schedule = validateSchedule(cron) ? undefined : parseSchedule(cron, since);
  return { cron, time_zone: schedule?.timeZone ?? null, next_runs: schedule ? nextRuns(schedule) : [] };
}
