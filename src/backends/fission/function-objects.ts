import * as kinds from "#backends/fission/objects/kinds.ts";
import { attemptAmong } from "#functions/attempts.ts";
import { noSuchFunction } from "#functions/redeploy-input.ts";
import { expiryOf, isCandidate, isPlatformMade, isSimple, labels } from "#store/labels.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { packageNameOf } from "./function-object.ts";

/** The objects that make up one function. It has a Function, an attempt at one, or both. */
export interface FunctionObjects {
  key: ObjectKey;
  fn?: kinds.FissionFunction;
  pkg?: kinds.Package;
  attempt?: kinds.Package;
  environment?: kinds.Environment;
  routes: kinds.HttpTrigger[];
  schedules: kinds.TimeTrigger[];
}

/** Every function of a namespace, in order of name, for the price of five lists. */
export async function inventoryOf(store: ObjectStore, namespace: string): Promise<FunctionObjects[]> {
  const list = async <T extends ApiObject>(kind: Kind<T>): Promise<T[]> =>
    (await store.list(kind, { namespace })).items.filter(
      (object) => !isCandidate(object) && !object.metadata.deletionTimestamp,
    );
  const [functions, packages, environments, routes, schedules] = await Promise.all([
    list(kinds.Functions),
    list(kinds.Packages),
    list(kinds.Environments),
    list(kinds.HttpTriggers),
    list(kinds.TimeTriggers),
  ]);
  const versions = Map.groupBy(
    packages.filter(isPlatformMade),
    ({ metadata }) => metadata.labels?.[labels.function] ?? "",
  );
  const names = new Set([...functions.map(({ metadata }) => metadata.name), ...versions.keys()]);

  return [...names].sort().flatMap((name) => {
    const fn = named(functions, name);
    const attempt = !fn || isSimple(fn) ? attemptAmong(versions.get(name) ?? [], fn) : undefined;
    if (fn ? expiryOf(fn) <= Date.now() : !attempt) return [];
    return {
      key: { namespace, name },
      fn,
      attempt,
      pkg: fn && named(packages, packageNameOf(fn)),
      environment: named(environments, (fn ?? attempt)?.spec.environment.name),
      routes: routes.filter(({ spec }) => spec.functionref.name === name),
      schedules: schedules.filter(({ spec }) => spec.functionref.name === name),
    };
  });
}

export async function findParts(store: ObjectStore, key: ObjectKey): Promise<FunctionObjects | undefined> {
  return (await inventoryOf(store, key.namespace)).find((parts) => parts.key.name === key.name);
}

export async function partsOf(store: ObjectStore, key: ObjectKey): Promise<FunctionObjects> {
  const parts = await findParts(store, key);
  if (!parts) throw noSuchFunction(key);
  return parts;
}

/** A function that was made as plain Fission objects. */
export type PlainObjects = FunctionObjects & { fn: kinds.FissionFunction };

export function isPlain(parts: FunctionObjects): parts is PlainObjects {
  return parts.fn !== undefined && !isSimple(parts.fn);
}

function named<T extends ApiObject>(objects: T[], name: string | undefined): T | undefined {
  return objects.find(({ metadata }) => metadata.name === name);
}
