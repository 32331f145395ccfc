import type { Bundle } from "#bundle/index.ts";
import type { Serving } from "#invocation/serving.ts";
import type { LoadReport } from "#languages/adapter.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import type { Language } from "#languages/index.ts";
import type { ObjectKey } from "#store/store.ts";
import type { WaitListener } from "./build-wait.ts";
import type { CodeIdentity } from "./code-identity.ts";
import type { DeployContext } from "./deploy-request.ts";
import type { Route } from "./route.ts";
import type { FunctionSpec } from "./spec.ts";
import type { SecretsRecord, StoredSpec, Version, VersionRecord, VersionStatus } from "./version.ts";
import type { VersionSecrets } from "./version-secrets.ts";

export type TriggerSettings = Partial<Pick<FunctionSpec, "route" | "schedule">>;

/** A function that has been switched on, read from the objects that run it so that an outside edit shows. */
export interface LiveFunction {
  uid: string;
  createdAt?: string;
  settings: StoredSpec;
  /** Missing if somebody has deleted it. */
  version?: Version;
  /** The name of the version that served before. */
  previous?: string;
  serving?: Serving;
  /** Whether it loads that version, with no part missing or replaced. */
  isIntact: boolean;
  /** It has been switched, but `finishActivation` has yet to run. */
  isHalfActivated?: boolean;
  /** Why it cannot answer, where the backend knows. */
  flaw?: string;
  expiresAt?: string;
  /** `marked` once a delete has begun, and `deleted` while only a finalizer holds it. */
  removal?: "marked" | "deleted";
  /** A Fission Function that was made as such. It has no adapter and no versions, and the service leaves it alone. */
  isPlain: boolean;
  /** The Environment that it runs in, on Fission. */
  environment?: string;
  /** Its own route and schedule or, for want of those, another that calls it. `show` and `list` fill this in. */
  triggers?: TriggerSettings & {
    routeName?: string;
    basePath?: string;
    scheduleSince?: string;
    isRouteOff?: boolean;
    isScheduleOff?: boolean;
  };
  /** The limit that is enforced, where it is known. */
  memoryMb?: number;
}

/** All that a backend holds under one function's name, which may be nothing. */
export interface StoredFunction {
  key: ObjectKey;
  live?: LiveFunction;
  versions: Version[];
}

/** A deploy request with everything that it left open decided. */
export interface Draft {
  key: ObjectKey;
  settings: FunctionSpec;
  language: Language;
  code: Bundle;
  entrypoint: string;
  /** Left out for `auto`. */
  style?: HandlerStyle;
}

/** A draft that is to be stored. */
export interface NewVersion extends Draft {
  identity: CodeIdentity;
  /** Stands for the values of the build's variables. */
  buildSecrets?: SecretsRecord;
}

export interface PreparedVersion {
  needsBuild: boolean;
  /** Where an Environment of the owner's decides it. */
  memoryMb?: number;
  /** Stores the version in the state `deploying`. It is called under the namespace's lock. */
  store(record: VersionRecord): Promise<Version>;
  /** Stores what is too slow for that lock, once there is a version to find it by. */
  complete?(): Promise<void>;
}

export interface Activation {
  version: Version;
  settings: StoredSpec;
  previous?: string;
  expiresAt?: string;
  serving?: Serving;
}

/**
 * Makes versions callable, and keeps the service's records on the objects that do so. The service decides what
 * happens and in which order, and holds the function's lock during every call that writes.
 */
export interface Backend {
  /** Set where a deploy's timeout is for the build alone, since that may first wait for a place. */
  readonly timesBuildAlone?: true;

  read(key: ObjectKey): Promise<StoredFunction>;
  /** Like `read`, with `triggers`. */
  show(key: ObjectKey): Promise<StoredFunction>;
  list(namespace: string): Promise<StoredFunction[]>;
  /** The functions in these namespaces that have expired, are half deployed, or may have more versions than this. */
  findUnsettled(namespaces: string[], mostVersions: number): Promise<ObjectKey[]>;
  /** The files that the version's owner gave. */
  readCode(version: Version): Promise<Bundle>;

  /** Refuses code that could never load. It may reuse the build of the live version. */
  prepare(draft: NewVersion, live: LiveFunction | undefined): Promise<PreparedVersion>;
  updateVersion(version: Version, changes: Partial<VersionStatus & { number: number }>): Promise<void>;
  /** Resolves once the version is built. It fails with `build_failed`, also if the version is marked as failed meanwhile. */
  build(
    version: Version,
    secrets: VersionSecrets,
    limits: Pick<DeployContext, "signal" | "timeoutMs"> & { onWait: WaitListener },
  ): Promise<Version>;
  /** False where functions cannot be called, as on a bare API server. */
  canLoad(): Promise<boolean>;
  /** Loads the version in an instance that gets no calls. Fails with `load_failed`. */
  load(version: Version, secrets: VersionSecrets, signal: AbortSignal): Promise<LoadReport>;

  /** Switches the function to the version in one write. Its route and schedule stay. */
  activate(activation: Activation): Promise<{ isChanged: boolean; revert(): Promise<unknown> }>;
  /** Where a switch takes a second write, makes that for one that was cut off. */
  finishActivation?(key: ObjectKey): Promise<void>;
  /** Resolves once the function itself answers with this version, by every route that it has. */
  awaitActive(version: Version, secrets: VersionSecrets, signal: AbortSignal): Promise<void>;
  /** An always-on function's instances are replaced one by one, and meanwhile both versions answer. */
  awaitOldInstances?(key: ObjectKey, signal: AbortSignal): Promise<void>;
  /** Why the live version does not load, where only a probe can tell. */
  findLoadError?(version: Version, secrets: VersionSecrets, signal: AbortSignal): Promise<string | undefined>;

  /**
   * Runs a version beside the live one, under its `versionKey`, and resolves once it answers there. It has no route,
   * and sleeps when idle.
   */
  runAside(activation: Activation, secrets: VersionSecrets, signal: AbortSignal): Promise<void>;
  /** Removes its candidates, and stops running every version aside but these. */
  stopAside(key: ObjectKey, spared: Version[]): Promise<void>;
  /** Changes nothing but this record. */
  updateServing(key: ObjectKey, serving: Serving): Promise<unknown>;

  /** The stored routes that could clash with this one. */
  findRivals(route: Route): Promise<Route[]>;
  /** Refuses triggers that it could not store. */
  checkTriggers?(key: ObjectKey, wanted: TriggerSettings): Promise<void>;
  /** A write of the route goes through `guard`, which refuses one that is taken. */
  writeTriggers(
    key: ObjectKey,
    wanted: TriggerSettings,
    guard: (write: () => Promise<unknown>) => Promise<unknown>,
  ): Promise<void>;

  /** Removes every version but these. */
  prune(stored: StoredFunction, kept: Version[]): Promise<void>;
  /** Marks the function as `removal: "marked"`. */
  markRemoving(key: ObjectKey): Promise<unknown>;
  /** Gives its share of each weighted route to the route's other functions. */
  leaveWeightedRoutes?(key: ObjectKey): Promise<void>;
  /** Removes the triggers that others made for it. */
  removeOtherTriggers?(key: ObjectKey): Promise<void>;
  /** Removes the function with its instances. Its versions stay, but a plain function takes its code along. */
  deactivate(key: ObjectKey, live: LiveFunction): Promise<void>;
}

/** Whether the function has expired or is being deleted, and so counts as gone. */
export function isGone({ expiresAt, removal }: Pick<LiveFunction, "expiresAt" | "removal">): boolean {
  return removal !== undefined || Date.parse(expiresAt ?? "") <= Date.now();
}
