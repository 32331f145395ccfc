// The Fission Function of a function, and that of its candidate.

import { functionDefaults } from "#backends/fission/objects/constants.ts";
import type { FissionFunction, Package } from "#backends/fission/objects/kinds.ts";
import type { Activation } from "#functions/backend.ts";
import { concurrencyOf } from "#functions/concurrency.ts";
import { keysInScope, pickSettings, type SettingKey } from "#functions/settings.ts";
import { partOf, type StoredSpec, type Version, versionKey } from "#functions/version.ts";
import { MANY_CALLS } from "#invocation/capacity.ts";
import { servingAnnotation } from "#invocation/serving.ts";
import { annotations, isPrivate, isSimple, labels, OPERATOR } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { parseJson } from "#support/json.ts";
import { pickBy, withoutNullish } from "#support/records.ts";
import { pendingMinScaleOf } from "./always-on.ts";
import { maxScaleOf } from "./capacity.ts";
import type { DeployTarget } from "./deploy-target.ts";
import type { TenantPrefixing } from "./tenant-prefixing.ts";
import { LEGACY_OWNER, recordIn } from "./version-package.ts";

export function packageNameOf(fn: FissionFunction): string | undefined {
  return fn.spec.package.packageref?.name || undefined;
}

type Placement = Pick<DeployTarget, "prefixing" | "isPlatform" | "hasDynamicTenancy">;

/** These have a field, an annotation or an object of their own. The other settings share one annotation. */
const PLACED: SettingKey[] = [
  "timeoutSec",
  "minScale",
  "maxScale",
  "private",
  "schedule",
  "ttlSec",
  "idleTimeoutSec",
];
const UNPLACED = keysInScope("function").filter((key) => !PLACED.includes(key));

function specFor(
  key: ObjectKey,
  pkg: Package,
  settings: StoredSpec,
  requestsPerPod = MANY_CALLS,
): FissionFunction["spec"] {
  const { minScale, timeoutSec } = settings;
  const maxScale = Math.max(settings.maxScale, 1);
  const { id = "", functionName } = recordIn(pkg) ?? {};
  return {
    environment: pkg.spec.environment,
    package: { packageref: { namespace: key.namespace, name: pkg.metadata.name }, functionName },
    secrets: [versionKey(key, id)],
    InvokeStrategy: {
      StrategyType: "execution",
      ExecutionStrategy:
        minScale > 0
          ? { ExecutorType: "newdeploy", MinScale: minScale, MaxScale: maxScale }
          : { ExecutorType: "poolmgr" },
    },
    functionTimeout: timeoutSec,
    idletimeout: settings.idleTimeoutSec,
    concurrency: maxScale,
    requestsPerPod,
  };
}

/**
 * Fission starts another pod when each has this many calls, but fails the calls that then find no room. So it is told
 * the true number only if it can start more, and if a gateway holds the excess or the owner has asked for it.
 */
function requestsPerPodFor({ version, settings }: Activation, { isPlatform }: Placement): number {
  const isWanted = isPlatform ? settings.maxScale > 1 : settings.maxConcurrency !== undefined;
  return isWanted ? concurrencyOf(version, settings) : MANY_CALLS;
}

/** What Fission's own writes add to a Function that lacks them. */
const ZERO_STRATEGY = { MinScale: 0, MaxScale: 0, SpecializationTimeout: 0, TargetCPUPercent: 0 };

/**
 * From 1.25 Fission writes each new Function back, with a finalizer. If that changed the spec, the function would have a
 * second generation, and for the next half minute or more the router would use only the first one's pod.
 * With dynamic tenancy it is the other way round: that write must make a generation, as every other does.
 */
function withZeroValues(
  spec: FissionFunction["spec"],
  { hasDynamicTenancy }: Placement,
  current?: FissionFunction,
): FissionFunction["spec"] {
  const present = current?.spec.InvokeStrategy.ExecutionStrategy;
  // An older Function is left without them, since a change of its spec would restart it.
  const zeros = (present ? "TargetCPUPercent" in present : !hasDynamicTenancy) ? ZERO_STRATEGY : {};
  const ExecutionStrategy = { ...zeros, ...spec.InvokeStrategy.ExecutionStrategy };
  return {
    ...(!current && { resources: {} }),
    ...spec,
    InvokeStrategy: { ...spec.InvokeStrategy, ExecutionStrategy },
  };
}

/** A Function that loads the version beside the live one. It has no route. */
export function candidateFor({ key, id, settings }: Version, pkg: Package): FissionFunction {
  return {
    metadata: { ...versionKey(key, id), labels: { [labels.candidate]: "true", ...partOf(key) } },
    // Loading may take longer than a call is allowed to.
    spec: specFor(key, pkg, {
      ...settings,
      minScale: 0,
      maxScale: 1,
      timeoutSec: Math.max(settings.timeoutSec, 120),
    }),
  };
}

/** The same Function, once the version takes calls there. */
export function asideFunctionFor(
  activation: Activation,
  pkg: Package,
  placement: Placement,
  current: FissionFunction | undefined,
): FissionFunction {
  const { metadata } = candidateFor(activation.version, pkg);
  const spec = specFor(
    activation.version.key,
    pkg,
    activation.settings,
    requestsPerPodFor(activation, placement),
  );
  return {
    ...current,
    metadata: { ...metadata, ...current?.metadata, annotations: annotationsFor(activation, current) },
    spec: {
      ...current?.spec,
      ...withZeroValues(spec, placement, current),
      package: current?.spec.package ?? spec.package,
    },
  };
}

/** The live Function as it should be. What others wrote on the current one stays. */
export function liveFunctionFor(
  activation: Activation,
  pkg: Package,
  placement: Placement,
  current: FissionFunction | undefined,
): FissionFunction {
  const { settings } = activation;
  const { key } = activation.version;
  const { prefixing } = placement;
  const spec = specFor(key, pkg, settings, requestsPerPodFor(activation, placement));
  if (current && packageNameOf(current) === pkg.metadata.name)
    spec.package.packageref = current.spec.package.packageref;
  const stored = { ...current?.metadata.labels };
  for (const label of labelKeysOf(current)) delete stored[prefixing.storedLabel(label)];
  for (const [label, value] of Object.entries(settings.labels)) stored[prefixing.storedLabel(label)] = value;
  return {
    ...current,
    metadata: {
      ...current?.metadata,
      ...key,
      labels: { ...stored, ...partOf(key) },
      annotations: annotationsFor(activation, current),
    },
    spec: { ...current?.spec, ...withZeroValues(spec, placement, current) },
  };
}

function annotationsFor(
  { version, settings, previous, expiresAt, serving }: Activation,
  current: FissionFunction | undefined,
): Record<string, string> {
  const { convention, maxScale } = settings;
  const others = JSON.stringify({
    ...pickSettings(settings, UNPLACED),
    convention,
    ...(maxScale === 0 && { maxScale }),
  });
  const wanted = {
    ...current?.metadata.annotations,
    [annotations.ttl]: settings.ttlSec?.toString(),
    [annotations.expiresAt]: expiresAt,
    [annotations.previous]: previous,
    [annotations.pendingMinScale]: undefined,
    ...servingAnnotation(serving),
    [annotations.style]: version.loadReport.style,
    [annotations.concurrency]: String(concurrencyOf(version, settings)),
    [annotations.invokerKey]: version.invokerKey,
    [annotations.labelKeys]: Object.keys(settings.labels).sort().join(","),
    [annotations.managedBy]: settings.managedBy,
    [annotations.edition]: settings.edition,
    [annotations.owner]: settings.owner,
    [annotations.entrypoint]: settings.entrypoint,
    [annotations.private]: settings.private ? "true" : undefined,
    [annotations.settings]: others === "{}" ? undefined : others,
  };
  const ours: string[] = Object.values(annotations);
  return pickBy(withoutNullish(wanted), (value, name) => value || !ours.includes(name));
}

function hasLegacyOwner({ metadata }: FissionFunction): boolean {
  return (
    metadata.annotations?.[annotations.managedBy] === OPERATOR && !metadata.annotations[annotations.owner]
  );
}

/** A legacy owner's label is left on the Function, since Fission selects an always-on function's pods by it. */
function labelKeysOf(fn: FissionFunction | undefined): string[] {
  const keys = fn?.metadata.annotations?.[annotations.labelKeys]?.split(",") ?? [];
  return fn && hasLegacyOwner(fn) ? keys.filter((key) => key !== LEGACY_OWNER) : keys;
}

/** The inverse of `liveFunctionFor`. It reads the object itself, so that an outside edit shows. */
export function settingsIn(
  fn: FissionFunction,
  prefixing: TenantPrefixing,
): Omit<StoredSpec, "runtime" | "memoryMb" | "verify"> {
  const { ExecutorType, MinScale = 0 } = fn.spec.InvokeStrategy.ExecutionStrategy ?? {};
  const present = fn.metadata.annotations ?? {};
  const labelOf = (label: string): string | undefined => fn.metadata.labels?.[prefixing.storedLabel(label)];
  const ownLabels = labelKeysOf(fn).map((label) => [label, labelOf(label)]);
  return {
    timeoutSec: fn.spec.functionTimeout || functionDefaults.functionTimeout,
    idleTimeoutSec: fn.spec.idletimeout || undefined,
    minScale: ExecutorType === "newdeploy" ? MinScale : pendingMinScaleOf(fn),
    maxScale: maxScaleOf(fn),
    private: isPrivate(fn),
    ttlSec: Number(present[annotations.ttl]) || undefined,
    labels: Object.fromEntries(ownLabels.filter(([, value]) => value !== undefined)),
    managedBy: present[annotations.managedBy],
    edition: present[annotations.edition],
    entrypoint: (isSimple(fn) ? present[annotations.entrypoint] : fn.spec.package.functionName) || undefined,
    ...(hasLegacyOwner(fn)
      ? { owner: labelOf(LEGACY_OWNER), convention: "event" }
      : { owner: present[annotations.owner] }),
    ...Object(parseJson(present[annotations.settings])),
  };
}

/** Whether the Function still loads this version, with nothing swapped by another hand. */
export function runsVersion({ metadata, spec }: FissionFunction, pkg: Package): boolean {
  const record = recordIn(pkg);
  return (
    record !== undefined &&
    spec.environment.name === pkg.spec.environment.name &&
    spec.package.functionName === record.functionName &&
    (spec.secrets ?? []).some(({ name }) => name === versionKey(metadata, record.id).name)
  );
}
