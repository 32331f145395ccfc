// `/v1` shows and changes a function as it is now, also where another door made it or changed it last.

import { isDeepStrictEqual } from "node:util";
import { type CodeAndSecretStore, uploadKeyOf } from "#controller/code-and-secret-store.ts";
import { workloadKeys } from "#controller/constants.ts";
import { editedStatusOf } from "#controller/load-status.ts";
import {
  ADOPTED,
  defaults,
  isDeploying,
  isObserved,
  isSuperseded,
  type ResourceSpec,
  SlessFunctions,
  SlessServices,
  type Workload,
} from "#controller/objects.ts";
import type { ResourceCache } from "#controller/resource-cache.ts";
import { exists } from "#functions/attempts.ts";
import type { LiveFunction, StoredFunction } from "#functions/backend.ts";
import { withBriefWait } from "#functions/function-lock.ts";
import type { FunctionService } from "#functions/service.ts";
import { pickSettings } from "#functions/settings.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import type { SecretsRecord } from "#functions/version.ts";
import { languageNamed } from "#languages/index.ts";
import type { Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { notFound } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Change, Stored } from "./resource-mapping.ts";

export interface Current {
  object: Stored;
  /** Missing for a function that has no object yet. */
  stored?: Stored;
  /** The function's secret values, where the stored object does not name a Secret that holds them. */
  secrets?: Pick<Change, "secret_env_vars" | "build_env_vars">;
}

export interface CurrentSources {
  store: ObjectStore;
  lock: Lock;
  cache: ResourceCache;
  functions: FunctionService;
  codeAndSecrets: CodeAndSecretStore;
}

export async function getCurrent(
  sources: CurrentSources,
  kind: Kind<Stored>,
  key: ObjectKey,
): Promise<Current> {
  const stored = await sources.store.get(kind, key);
  const mayDiffer = isWorkload(kind) && (stored ? isObserved(stored as Workload) : kind === SlessFunctions);
  const fn = mayDiffer ? await sources.functions.read(key) : undefined;
  const current = await currentOf(sources, kind, stored, fn);
  if (current) return current;
  if (!fn?.live?.isPlain) throw notFound(kind, key);
  throw new Problem("not_found", coded("plain_function_in_v1", { name: key.name }));
}

/** A spec that was made from the function halfway through another door's change would undo that change. */
export async function afterOtherDoors<T extends object>(
  { store, lock }: CurrentSources,
  kind: Kind<Stored>,
  key: ObjectKey,
  write: () => Promise<T>,
): Promise<T> {
  if (!isWorkload(kind)) return write();
  const workload = (await store.get(kind, key)) as Workload | undefined;
  // The operator holds the function's lock then, and gives way to a newer spec.
  if (workload && isDeploying(workload)) return write();
  return withBriefWait(lock, key, write);
}

/** Without `all` it leaves out what has no object, so that a script that prunes by this list spares other doors' functions. */
export async function listCurrent(
  sources: CurrentSources,
  kind: Kind<Stored>,
  namespace: string,
  all: boolean,
): Promise<Current[]> {
  const objects = new Map(
    (await sources.store.list(kind, { namespace })).items.map((object) => [object.metadata.name, object]),
  );
  const functions = new Map(
    (isWorkload(kind) ? await sources.functions.list(namespace) : []).map((fn) => [fn.key.name, fn]),
  );
  const names = [...new Set([...objects.keys(), ...(all ? functions.keys() : [])])].sort();
  const found = await Array.fromAsync(names, (name) =>
    currentOf(sources, kind, objects.get(name), functions.get(name)),
  );
  return found.filter((current) => current !== undefined);
}

function isWorkload(kind: Kind): boolean {
  return kind === SlessFunctions || kind === SlessServices;
}

async function currentOf(
  sources: CurrentSources,
  kind: Kind,
  stored: Stored | undefined,
  fn: StoredFunction | undefined,
): Promise<Current | undefined> {
  const live = fn && exists(fn) && !fn.live?.isPlain ? fn.live : undefined;
  const workload = stored as Workload | undefined;
  if (workload && !(live && isSuperseded(workload, live.settings.edition)))
    return { object: workload, stored };
  if (!fn || !live || (!workload && (kind !== SlessFunctions || sources.cache.find(fn.key))))
    return undefined;
  return fromFunction(sources, kind, workload, { ...fn, live });
}

/** The object that would ask for the function as it is now. */
async function fromFunction(
  sources: CurrentSources,
  kind: Kind,
  workload: Workload | undefined,
  fn: StoredFunction & { live: LiveFunction },
): Promise<Current> {
  const { key, live } = fn;
  const { settings } = await sources.functions.inputOf(fn);
  const [secret, build] = await Promise.all([
    referenceTo(sources, key, {
      values: settings.secretEnv,
      record: live.version?.secrets,
      named: workload?.spec.secretEnv,
    }),
    referenceTo(sources, key, {
      values: settings.buildEnv ?? {},
      record: live.version?.buildSecrets,
      named: workload?.spec.buildEnv,
    }),
  ]);
  const code = live.version?.code;
  const metadata = workload?.metadata ?? {
    ...key,
    uid: live.uid,
    creationTimestamp: live.createdAt,
    annotations: { [ADOPTED]: live.uid },
  };
  const object: Workload = {
    metadata,
    spec: {
      ...specOf(settings, workload),
      archive: code && { key: uploadKeyOf({ ...key, plural: kind.plural }, code.hash), ...code },
      secretEnv: secret.reference,
      buildEnv: build.reference,
    },
    status: {
      ...editedStatusOf(fn, live),
      ...(live.isIntact && { message: undefined }),
      observedGeneration: metadata.generation,
    },
  };
  const secrets = {
    ...(secret.unnamed && { secret_env_vars: secret.unnamed }),
    ...(build.unnamed && { build_env_vars: build.unnamed }),
  };
  return { object, stored: workload, secrets };
}

function specOf(settings: FunctionSpec, workload: Workload | undefined): Workload["spec"] {
  const { route, env } = settings;
  const { runtime, buildTimeoutSec = defaults.buildTimeoutSec, attempt = 0 } = workload?.spec ?? {};
  return {
    ...pickSettings(settings, workloadKeys),
    memoryMb: settings.memoryMb,
    timeoutSec: settings.timeoutSec,
    // A function that is switched off has no instances, so only its object knows how many it had.
    minScale: settings.maxScale === 0 && workload ? workload.spec.minScale : settings.minScale,
    // The object's own spelling of the language stays.
    runtime: (languageNamed(runtime ?? "")?.name === settings.runtime
      ? runtime
      : settings.runtime) as ResourceSpec["runtime"],
    buildTimeoutSec,
    env,
    replicas: settings.maxScale,
    route: route?.url,
    methods: route?.methods,
    // A write must reach the function even if it only says again what the stored spec says.
    attempt: attempt + 1,
  };
}

type Reference = ResourceSpec["secretEnv"];

/** The object's own Secret if it holds these values. Otherwise a name that tells their revision, and the values. */
async function referenceTo(
  { codeAndSecrets }: CurrentSources,
  { namespace }: ObjectKey,
  {
    values,
    record,
    named,
  }: { values: Record<string, string>; record: SecretsRecord | undefined; named: Reference },
): Promise<{ reference?: Reference; unnamed?: Record<string, string> }> {
  if (!record || record.names.length === 0) return { unnamed: named && {} };
  const held = await codeAndSecrets.secrets(namespace, named).catch(() => undefined);
  if (isDeepStrictEqual(held, values)) return { reference: named };
  return {
    reference: { secretName: `sless-platform-unsaved-${record.revision}`, names: record.names },
    unnamed: values,
  };
}
