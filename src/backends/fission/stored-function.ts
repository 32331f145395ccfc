// Reads Fission's objects as the service's records.

import {
  type Environment,
  Environments,
  type FissionFunction,
  Functions,
  type HttpTrigger,
  HttpTriggers,
  type Package,
  Packages,
  type TimeTrigger,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import { expiryOfAttempt } from "#functions/attempts.ts";
import type { LiveFunction, StoredFunction, TriggerSettings } from "#functions/backend.ts";
import { routeKey } from "#functions/function-route.ts";
import { keysInScope, pickSettings, withDefaults } from "#functions/settings.ts";
import { partOf, type StoredSpec, type Version } from "#functions/version.ts";
import { servingIn } from "#invocation/serving.ts";
import { languageNamed, languageOfImage } from "#languages/index.ts";
import {
  annotations,
  expiryOf,
  isCandidate,
  isPlatformMade,
  isRemoving,
  isSimple,
  labels,
  PLATFORM,
} from "#store/labels.ts";
import {
  type ApiObject,
  formatKey,
  type Kind,
  type ListOptions,
  type ObjectKey,
  type ObjectStore,
} from "#store/store.ts";
import { isOff } from "#store/switches.ts";
import { say } from "#support/messages/index.ts";
import { pendingMinScaleOf } from "./always-on.ts";
import { buildFailureOf, isReady } from "./builds.ts";
import { memoryMbOf } from "./environments.ts";
import { packageNameOf, runsVersion, settingsIn } from "./function-object.ts";
import { functionRouteOf } from "./function-route.ts";
import { routeOf, withPaths } from "./routes.ts";
import type { TenantPrefixing } from "./tenant-prefixing.ts";
import { cronOf, isSwitchedOff, sinceOf } from "./time-trigger.ts";
import { isPartOf, scheduleKey } from "./triggers.ts";
import { recordIn, versionOf } from "./version-package.ts";

/** The objects that make up one function. */
export interface FunctionObjects {
  key: ObjectKey;
  fn?: FissionFunction;
  /** The one that the Function names. */
  pkg?: Package;
  versions: Package[];
  environment?: Environment;
  /** Those that call it. Unless they were listed, these are only its own. */
  routes: HttpTrigger[];
  schedules: TimeTrigger[];
}

/** With `listsTriggers` it also finds the triggers that others made, if the function has none of its own. */
export async function getObjects(
  store: ObjectStore,
  key: ObjectKey,
  { listsTriggers = false } = {},
): Promise<FunctionObjects> {
  const { namespace } = key;
  const named = <T extends ApiObject>(
    kind: Kind<T>,
    name: string | undefined,
  ): Promise<T | undefined> | undefined => (name ? store.get(kind, { namespace, name }) : undefined);
  const [fn, { items: versions }] = await Promise.all([
    store.get(Functions, key),
    store.list(Packages, { namespace, labels: partOf(key) }),
  ]);
  if (!fn || isCandidate(fn)) return { key, versions, routes: [], schedules: [] };

  async function triggersOf<T extends HttpTrigger | TimeTrigger>(
    kind: Kind<T>,
    ownKey: ObjectKey,
  ): Promise<T[]> {
    const own = await store.get(kind, ownKey);
    if (own && calls(own, key)) return [own];
    if (!listsTriggers) return [];
    const { items } = await store.list(kind, { namespace, containing: `"name":"${key.name}"` });
    return items.filter((trigger) => calls(trigger, key));
  }
  const [pkg, environment, routes, schedules] = await Promise.all([
    versions.find(({ metadata }) => metadata.name === packageNameOf(fn)) ??
      named(Packages, packageNameOf(fn)),
    named(Environments, fn.spec.environment.name),
    triggersOf(HttpTriggers, routeKey(key)),
    triggersOf(TimeTriggers, scheduleKey(key)),
  ]);
  return { key, fn, pkg, versions, environment, routes, schedules };
}

function calls({ metadata, spec }: HttpTrigger | TimeTrigger, { name }: ObjectKey): boolean {
  return spec.functionref.name === name && !metadata.deletionTimestamp;
}

/** Every function of a namespace, for the price of five lists. */
export async function listObjects(store: ObjectStore, namespace: string): Promise<FunctionObjects[]> {
  async function index<T extends ApiObject>(
    kind: Kind<T>,
    keyOf: (object: T) => string | undefined,
  ): Promise<Map<string | undefined, T[]>> {
    const { items } = await store.list(kind, { namespace });
    return Map.groupBy(
      items.filter((object) => !isCandidate(object) && !object.metadata.deletionTimestamp),
      keyOf,
    );
  }
  const nameOf = ({ metadata }: ApiObject): string => metadata.name;
  // The Functions come first. One that is switched meanwhile then names the previous version, which is still there.
  const functions = await index(Functions, nameOf);
  const [packages, environments, routes, schedules] = await Promise.all([
    index(Packages, nameOf),
    index(Environments, nameOf),
    index(HttpTriggers, ({ spec }) => spec.functionref.name),
    index(TimeTriggers, ({ spec }) => spec.functionref.name),
  ]);
  const versions = Map.groupBy(
    [...packages.values()].flat().filter(isPlatformMade),
    ({ metadata }) => metadata.labels?.[labels.function],
  );
  return [...new Set([...functions.keys(), ...versions.keys()])].flatMap((name) => {
    const [fn] = functions.get(name) ?? [];
    if (!name) return [];
    return {
      key: { namespace, name },
      fn,
      pkg: fn && packages.get(packageNameOf(fn))?.[0],
      versions: versions.get(name) ?? [],
      environment: fn && environments.get(fn.spec.environment.name)?.[0],
      routes: routes.get(name) ?? [],
      schedules: schedules.get(name) ?? [],
    };
  });
}

export function storedFunctionOf(objects: FunctionObjects, prefixing: TenantPrefixing): StoredFunction {
  const { key, fn } = objects;
  const versions = objects.versions.map((pkg) => versionOf(key, pkg));
  if (!fn) return { key, versions };
  const { pkg, environment } = objects;
  const { metadata } = fn;
  const version = pkg && (versions.find(({ name }) => name === pkg.metadata.name) ?? versionOf(key, pkg));
  const settings = settingsIn(fn, prefixing);
  const { own, shown } = triggersIn(objects, fn, prefixing);
  const live: LiveFunction = {
    uid: metadata.uid ?? "",
    createdAt: metadata.creationTimestamp,
    settings: { ...versionSettingsOf(version, environment), ...settings, ...own },
    version,
    previous: metadata.annotations?.[annotations.previous],
    serving: servingIn(fn),
    isIntact: environment !== undefined && pkg !== undefined && isReady(pkg) && runsVersion(fn, pkg),
    isHalfActivated: pendingMinScaleOf(fn) > 0,
    flaw: flawOf(objects, fn),
    expiresAt: metadata.annotations?.[annotations.expiresAt],
    removal: metadata.deletionTimestamp ? "deleted" : isRemoving(fn) ? "marked" : undefined,
    isPlain: !isSimple(fn),
    environment: fn.spec.environment.name || undefined,
    triggers: shown,
    memoryMb: environment && memoryMbOf(environment),
  };
  return { key, live, versions };
}

/** The memory is the Environment's, which somebody may have changed. */
function versionSettingsOf(version: Version | undefined, environment: Environment | undefined): StoredSpec {
  const own = version?.settings;
  const language =
    languageNamed(own?.runtime ?? "") ?? languageOfImage(environment?.spec.runtime.image ?? "");
  return withDefaults({
    ...pickSettings(own ?? {}, keysInScope("version")),
    runtime: language?.name ?? "",
    environment: own?.environment,
    memoryMb: (environment && memoryMbOf(environment)) ?? own?.memoryMb,
    labels: {},
    verify: "auto",
  });
}

function triggersIn(
  { key, routes, schedules }: FunctionObjects,
  fn: FissionFunction,
  prefixing: TenantPrefixing,
): { own: TriggerSettings; shown: LiveFunction["triggers"] } {
  const isOwn = (trigger: ApiObject, { name }: ObjectKey): boolean =>
    trigger.metadata.name === name && isPartOf(key, trigger);
  const visible = (stored: HttpTrigger): HttpTrigger =>
    withPaths(stored, (path) => prefixing.visiblePath(key.namespace, path));
  const ownRoute = routes.find((trigger) => isOwn(trigger, routeKey(key)));
  const ownSchedule = schedules.find((trigger) => isOwn(trigger, scheduleKey(key)));
  const shownSchedule = ownSchedule ?? schedules[0];
  const shown = routes.find(({ metadata }) => metadata.name === routeKey(key).name) ?? routes[0];
  // A plain function's route is shown as Fission has it, without `/*` and `*`.
  const plain = shown && routeOf(visible(shown).spec);
  return {
    own: {
      route: ownRoute && functionRouteOf(visible(ownRoute)),
      schedule: ownSchedule && cronOf(ownSchedule),
    },
    shown: {
      route:
        plain &&
        (isSimple(fn) ? functionRouteOf(visible(shown)) : { url: plain.path, methods: plain.methods }),
      routeName: shown?.metadata.name,
      basePath: plain?.path,
      isRouteOff: isOff(shown, "route"),
      ...(shownSchedule && {
        schedule: cronOf(shownSchedule),
        scheduleSince: sinceOf(shownSchedule),
        isScheduleOff: isSwitchedOff(shownSchedule),
      }),
    },
  };
}

function flawOf({ pkg, environment }: FunctionObjects, { spec }: FissionFunction): string | undefined {
  if (spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "container") return undefined;
  if (!pkg) return say("package_missing", { name: spec.package.packageref?.name });
  return (
    buildFailureOf(pkg) ??
    (environment ? undefined : say("environment_missing", { name: spec.environment.name }))
  );
}

/** The names that count towards a tenant's limit: its functions, and those on their way or failed. */
export async function fissionFunctionNames(store: ObjectStore, options: ListOptions): Promise<string[]> {
  const { namespace } = options;
  const [functions, ...staged] = await Promise.all([
    store.list(Functions, options),
    ...[labels.deploying, labels.failed].map((label) =>
      store.list(Packages, { namespace, labels: { [label]: "true" } }),
    ),
  ]);
  const packages = staged
    .flatMap(({ items }) => items)
    .filter((pkg) => expiryOfAttempt(versionOf(ownerOf(pkg), pkg)) > Date.now());
  return [
    ...functions.items
      .filter((fn) => !isCandidate(fn) && expiryOf(fn) > Date.now())
      .map(({ metadata }) => metadata.name),
    ...packages.flatMap((pkg) => ownerOf(pkg).name || []),
  ];
}

export async function findUnsettled(
  store: ObjectStore,
  namespaces: string[],
  mostVersions: number,
): Promise<ObjectKey[]> {
  const [functions, packages] = await Promise.all([
    store.list(Functions),
    store.list(Packages, { labels: { [labels.madeBy]: PLATFORM }, metadataOnly: true }),
  ]);
  const byKey = new Map(functions.items.map((fn) => [formatKey(fn.metadata), fn]));
  const versions = Map.groupBy(packages.items, (pkg) => formatKey(ownerOf(pkg)));
  const isInUse = (pkg: Package): boolean => {
    const id = formatKey(ownerOf(pkg));
    const [fn, marks] = [byKey.get(id), pkg.metadata.labels];
    if (!fn || marks?.[labels.deploying] || marks?.[labels.failed]) return false;
    if ([packageNameOf(fn), fn.metadata.annotations?.[annotations.previous]].includes(pkg.metadata.name))
      return true;
    return recordIn(pkg)?.number !== undefined && (versions.get(id)?.length ?? 0) <= mostVersions;
  };
  const suspects = [
    ...functions.items.filter(
      (fn) => isPlatformMade(fn) && (expiryOf(fn) <= Date.now() || pendingMinScaleOf(fn) > 0),
    ),
    ...packages.items.filter((pkg) => !isInUse(pkg)),
  ];
  const ours = new Set(namespaces);
  const keys = suspects.map(ownerOf).filter(({ namespace, name }) => name && ours.has(namespace));
  return [...new Map(keys.map((key) => [formatKey(key), key])).values()];
}

function ownerOf({ metadata }: ApiObject): ObjectKey {
  return { namespace: metadata.namespace, name: metadata.labels?.[labels.function] ?? "" };
}
