import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import { simpleFunctionDefaults } from "#functions/deploy-request.ts";
import { annotations, labels } from "#store/labels.ts";
import type { Labels, ObjectKey } from "#store/store.ts";
import type { TenantPrefixing } from "./tenant-prefixing.ts";
import { type OuterSettings, partOf, type Version, versionKey } from "./version.ts";

/** One pod serves many calls at once, as a web server does. */
const REQUESTS_PER_POD = 1000;

function specFor(key: ObjectKey, { pkg, intent }: Version, settings: OuterSettings): FissionFunction["spec"] {
  const { minScale, maxScale, timeoutSec } = settings;
  return {
    environment: pkg.spec.environment,
    package: {
      packageref: { namespace: key.namespace, name: pkg.metadata.name },
      functionName: intent.functionName,
    },
    secrets: [versionKey(key, intent.id)],
    InvokeStrategy: {
      StrategyType: "execution",
      ExecutionStrategy:
        minScale > 0
          ? { ExecutorType: "newdeploy", MinScale: minScale, MaxScale: maxScale }
          : { ExecutorType: "poolmgr" },
    },
    functionTimeout: timeoutSec,
    concurrency: maxScale,
    requestsPerPod: REQUESTS_PER_POD,
  };
}

/** A Function that loads the version beside the live one. It has no route. */
export function candidateFor(key: ObjectKey, version: Version): FissionFunction {
  const { settings, id } = version.intent;
  return {
    metadata: { ...versionKey(key, id), labels: { ...partOf(key), [labels.candidate]: "true" } },
    // Loading may take longer than a call is allowed to.
    spec: specFor(key, version, {
      ...settings,
      minScale: 0,
      maxScale: 1,
      timeoutSec: Math.max(settings.timeoutSec, 120),
    }),
  };
}

export interface Wanted {
  key: ObjectKey;
  version: Version;
  settings: OuterSettings;
  prefixing: TenantPrefixing;
}

/** The live Function as it should be. What others wrote on the current one stays. */
export function liveFunctionFor(wanted: Wanted, current: FissionFunction | undefined): FissionFunction {
  const { key, version, settings, prefixing } = wanted;
  const spec = specFor(key, version, settings);
  if (current && packageNameOf(current) === version.pkg.metadata.name) {
    spec.package.packageref = current.spec.package.packageref;
  }

  const stored = { ...current?.metadata.labels };
  for (const label of labelKeysOf(current)) delete stored[prefixing.storedLabel(label)];
  for (const [label, value] of Object.entries(settings.labels)) stored[prefixing.storedLabel(label)] = value;

  return {
    ...current,
    metadata: {
      ...current?.metadata,
      ...key,
      labels: { ...stored, ...partOf(key) },
      annotations: annotationsFor(wanted, current),
    },
    spec: { ...current?.spec, ...spec },
  };
}

function annotationsFor(
  { version, settings }: Wanted,
  current: FissionFunction | undefined,
): Record<string, string> {
  const present = current?.metadata.annotations ?? {};
  const livePackage = current && packageNameOf(current);
  const wanted = {
    ...present,
    ...expiryFor(settings, present),
    [annotations.previous]:
      livePackage === version.pkg.metadata.name ? present[annotations.previous] : livePackage,
    [annotations.labelKeys]: Object.keys(settings.labels).sort().join(","),
    [annotations.managedBy]: settings.managedBy,
    [annotations.edition]: settings.edition,
    [annotations.entrypoint]: settings.entrypoint,
    [annotations.private]: settings.private ? "true" : undefined,
  };
  const ours: string[] = Object.values(annotations);
  return Object.fromEntries(
    Object.entries(wanted).filter(
      (entry): entry is [string, string] => Boolean(entry[1]) || !ours.includes(entry[0]),
    ),
  );
}

/** A TTL counts from when it is set, so a deploy that leaves it alone does not prolong it. */
function expiryFor(
  { ttlSec, restartsTtl }: OuterSettings,
  present: Record<string, string>,
): Record<string, string | undefined> {
  if (ttlSec === undefined) return { [annotations.ttl]: undefined, [annotations.expiresAt]: undefined };
  if (present[annotations.ttl] === String(ttlSec) && !restartsTtl) return {};
  return {
    [annotations.ttl]: String(ttlSec),
    [annotations.expiresAt]: new Date(Date.now() + ttlSec * 1000).toISOString(),
  };
}

export function packageNameOf(fn: FissionFunction): string | undefined {
  return fn.spec.package.packageref?.name || undefined;
}

function labelKeysOf(fn: FissionFunction | undefined): string[] {
  return fn?.metadata.annotations?.[annotations.labelKeys]?.split(",") ?? [];
}

type FunctionFields = Omit<
  OuterSettings,
  "runtime" | "memoryMb" | "route" | "appRoute" | "schedule" | "verify"
>;

/** The inverse of `liveFunctionFor`: read from the object itself, so that an outside edit shows. */
export function settingsIn(fn: FissionFunction, prefixing: TenantPrefixing): FunctionFields {
  const { ExecutorType, MinScale = 0, MaxScale } = fn.spec.InvokeStrategy.ExecutionStrategy ?? {};
  const alwaysOn = ExecutorType === "newdeploy";
  const present = fn.metadata.annotations ?? {};
  const ownLabels: Labels = {};
  for (const label of labelKeysOf(fn)) {
    const value = fn.metadata.labels?.[prefixing.storedLabel(label)];
    if (value !== undefined) ownLabels[label] = value;
  }
  return {
    timeoutSec: fn.spec.functionTimeout || simpleFunctionDefaults.timeoutSec,
    minScale: alwaysOn ? MinScale : 0,
    maxScale: (alwaysOn ? MaxScale : fn.spec.concurrency) || simpleFunctionDefaults.maxScale,
    private: present[annotations.private] === "true",
    ttlSec: Number(present[annotations.ttl]) || undefined,
    labels: ownLabels,
    managedBy: present[annotations.managedBy],
    edition: present[annotations.edition],
    entrypoint: present[annotations.entrypoint],
  };
}

/** Whether the Function still loads this version, with nothing swapped by another hand. */
export function runsVersion({ metadata, spec }: FissionFunction, { pkg, intent }: Version): boolean {
  return (
    spec.environment.name === pkg.spec.environment.name &&
    spec.package.functionName === intent.functionName &&
    (spec.secrets ?? []).some(({ name }) => name === versionKey(metadata, intent.id).name)
  );
}
