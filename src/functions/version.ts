import type { LoadReport } from "#languages/adapter.ts";
import { type HandlerStyle, isApp, seesTimeout } from "#languages/handler-styles.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { Labels, ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import type { LiveFunction, StoredFunction } from "./backend.ts";
import type { CodeIdentity } from "./code-identity.ts";
import { basePathOf, type FunctionRoute, takesSubpaths } from "./function-route.ts";
import { EVENT_ENTRYPOINT, keysInScope, pickSettings } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";

/** A spec without its variables, which is what may be stored outside a Secret. */
export type StoredSpec = Omit<FunctionSpec, "env" | "secretEnv" | "buildEnv"> & {
  /** The uid of the sless.io object that declares the function. */
  owner?: string;
};

/** Stands for secret values, which are never read back. The revision changes whenever they do. */
export interface SecretsRecord {
  names: string[];
  revision: string;
}

/** It holds names, and never a value. */
export interface VersionChanges {
  from: number;
  /** Such as `code`, `memory_mb` or `secret_env.API_KEY`. */
  settings: string[];
  /** The first of those that were added, changed or removed. */
  files: string[];
}

/** What a backend stores of a version. It is a stored format. */
export interface VersionRecord {
  format: 1;
  /** Random. It names the version's objects, and its adapter reports it. */
  id: string;
  /** Counts a function's versions from 1. Release 0.1.20 stored none. */
  number?: number;
  createdAt?: string;
  createdBy?: string;
  door?: string;
  /** What differs from the version that was live when it was made. */
  changes?: VersionChanges;
  /** Of its function's token, if it has `can_invoke`. */
  tokenHash?: string;
  /** With this, its adapter knows the invoker's calls from those of anybody who can reach Fission's router. */
  invokerKey?: string;
  secrets: SecretsRecord;
  /** Left out if the build has no variables. */
  buildSecrets?: SecretsRecord;
  /** With those of the function too, so that another process can finish the deploy. */
  settings: StoredSpec;
  /** Set, in milliseconds since the epoch, if the deploy is an attempt. */
  acceptedAt?: number;
  /** Set if no code was sent for it, so that it has the code of the version that was live. */
  keepsCode?: true;
  /** Of an attempt: the function's settings when it began, which tell what it was to change. */
  settingsBefore?: StoredSpec;
}

/** What changes about a version after it is stored. */
export interface VersionStatus {
  state: "deploying" | "deployed" | "failed";
  failure?: string;
  /** What its adapter found as the code loaded. */
  loadReport: LoadReport;
}

/** Code, and the settings that it sees. Neither ever changes. */
export interface Version extends VersionRecord, VersionStatus {
  /** Of the function. */
  key: ObjectKey;
  /** Of the object in which the backend keeps it. */
  name: string;
  code?: CodeIdentity;
  build: "running" | "succeeded" | "failed";
  /** Why its build has not started, while it waits for a slot. */
  buildWait?: string;
  image?: string;
  /** The Environment that it runs in, on Fission. */
  environment?: string;
}

/** The name of a version's Secret, and of the workload that runs it beside the live one. */
export function versionKey({ namespace, name }: ObjectKey, id: string): ObjectKey {
  return { namespace, name: `sless-${name}-${id}` };
}

/** The labels of every object that is part of a function. */
export function partOf({ name }: ObjectKey): Labels {
  return { [labels.madeBy]: PLATFORM, [labels.function]: name };
}

/** A version's number, also where release 0.1.20 stored none: that kept two versions at most. */
export function numberOf({ live, versions }: StoredFunction, version: Version): number {
  if (version.number) return version.number;
  const other = versions.find(
    ({ name }) => name !== version.name && [live?.version?.name, live?.previous].includes(name),
  );
  if (!other) return 1;

  const [ours = "", theirs = ""] = [version.createdAt, other.createdAt];
  const isNewer = ours > theirs || (ours === theirs && version.name !== live?.previous);
  if (other.number) return other.number + (isNewer ? 1 : -1);
  return isNewer ? 2 : 1;
}

/** Whether the version is the live one, or has a share of the calls. */
export function serves(live: LiveFunction | undefined, { key, name, id }: Version): boolean {
  // A share is not found by its number, which a failed attempt may have too.
  const workload = versionKey(key, id).name;
  return (
    name === live?.version?.name || (live?.serving?.shares.some((it) => it.workload === workload) ?? false)
  );
}

/** The versions that can serve, newest first. Any other is an attempt, or was left by a deploy that was cut off. */
export function keptVersions(stored: StoredFunction): Version[] {
  const { live, versions } = stored;
  if (!live) return [];
  return versions
    .filter((it) => serves(live, it) || it.name === live.previous || (it.state === "deployed" && it.number))
    .sort((a, b) => numberOf(stored, b) - numberOf(stored, a));
}

/**
 * Those that serve, and this many more. The previous one is among them for a rollback's sake, and the newest so that
 * its number is never used again. The one that an attempt began from tells which variables that was to change.
 */
export function versionsToKeep(stored: StoredFunction, most = 1): Version[] {
  const { live } = stored;
  const kept = keptVersions(stored);
  const idle = kept.filter((version) => !serves(live, version));
  const origins = stored.versions.flatMap((it) =>
    it.acceptedAt && !kept.includes(it) ? (it.changes?.from ?? []) : [],
  );
  const needed = idle.filter(
    (version) =>
      version === kept[0] || version.name === live?.previous || origins.includes(numberOf(stored, version)),
  );
  const spared = [...new Set([...needed, ...idle])].slice(0, Math.max(most, needed.length));
  return kept.filter((version) => serves(live, version) || spared.includes(version));
}

/** The version of a rollout that is under way or was undone. */
export function rolloutVersionOf(stored: StoredFunction): Version | undefined {
  const rollout = stored.live?.serving?.rollout;
  return rollout && rollout.state !== "succeeded"
    ? keptVersions(stored).find(({ number }) => number === rollout.version)
    : undefined;
}

/** The function's settings, with this version's own in place of the live one's. */
export function withSettingsOf({ settings: own, loadReport }: Version, settings: StoredSpec): StoredSpec {
  return {
    ...settings,
    ...pickSettings(own, keysInScope("version")),
    runtime: own.runtime,
    environment: own.environment,
    ...(seesTimeout(loadReport.style) && { timeoutSec: own.timeoutSec }),
    convention: own.convention,
  };
}

const ROUTING_STYLES: HandlerStyle[] = ["http", "fetch", "wsgi", "asgi"];

/** The settings with the route that suits this version's style. */
export function withRouteFor({ loadReport }: Version, { appRoute, ...settings }: StoredSpec): StoredSpec {
  return appRoute && isApp(loadReport.style) ? { ...settings, route: appRoute } : settings;
}

/** What the owner should know of a version that answers at this route. */
export function warningsOf(
  { loadReport, settings }: Version,
  route: Pick<FunctionRoute, "url"> | undefined,
): string[] {
  const { style } = loadReport;
  const warnings = [...(loadReport.warnings ?? []), ...unusedByServer(settings)];
  if (!route || !style || !ROUTING_STYLES.includes(style) || takesSubpaths(route.url)) return warnings;
  const wider = route.url.includes("{")
    ? say("route_with_wildcard")
    : `${basePathOf(route.url).replace(/\/$/, "")}/*`;
  return [...warnings, say("app_route_too_narrow", { route: route.url, wider })];
}

/** These are not refused, since a function keeps them when it is given a start command. */
function unusedByServer({ startCommand, entrypoint = EVENT_ENTRYPOINT, handlerStyle }: StoredSpec): string[] {
  const unused = [entrypoint !== EVENT_ENTRYPOINT && "entrypoint", handlerStyle && "handler_style"];
  return startCommand
    ? unused.flatMap((name) => (name ? say("unused_with_start_command", { setting: name }) : []))
    : [];
}
