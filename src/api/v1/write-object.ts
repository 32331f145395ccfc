import { isDeepStrictEqual } from "node:util";
import { authorAnnotation } from "#controller/author.ts";
import { FINALIZER } from "#controller/objects.ts";
import type { Author } from "#functions/deploy-request.ts";
import type { Route } from "#functions/route.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import { annotations } from "#store/labels.ts";
import type { Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Current } from "./current.ts";
import type { ResourceMapping, Stored } from "./resource-mapping.ts";

type Parts = { store: ObjectStore; lock: Lock; checks: AdmissionChecks };

/** What a tenant may ask for. Each refuses by throwing. */
export interface AdmissionChecks {
  admitSettings(asked: Partial<FunctionSpec>): void;
  /** The rest are called under the namespace's lock. */
  admitFunctionName(key: ObjectKey): Promise<void>;
  admitOneMore(kind: Kind, key: ObjectKey): Promise<void>;
  admitRoute(route: Route): Promise<void>;
}

/** Admits and stores an object, under the namespace's lock. */
export function writeObject(
  { store, lock, checks }: Parts,
  mapping: ResourceMapping,
  { author, ...wanted }: Stored & { author?: Author },
  current: Current | undefined,
): Promise<Stored> {
  const { kind } = mapping;
  const { metadata: key, spec } = wanted;
  const write = (spec: object): Promise<Stored> =>
    modify(store, kind, key, (object) => {
      const { metadata } = object;
      if (!isDeepStrictEqual(JSON.parse(JSON.stringify(spec)), object.spec))
        metadata.annotations = {
          ...metadata.annotations,
          ...authorAnnotation(author, (metadata.generation ?? 0) + 1),
          ...managerAnnotation(author, ["terraform"]),
        };
      object.spec = spec;
    });

  function undo(): Promise<unknown> {
    if (!current) return store.delete(kind, key);
    // Deleting the object of an adopted function would delete the function, so that object only loses its code.
    return write(current.stored?.spec ?? { ...spec, archive: undefined });
  }

  return lock.run(key.namespace, async () => {
    await admit(checks, mapping, wanted, current);
    const metadata = {
      ...key,
      finalizers: [FINALIZER],
      annotations: {
        ...current?.object.metadata.annotations,
        ...authorAnnotation(author, 1),
        ...managerAnnotation(author, ["terraform", "console"]),
      },
    };
    const written = await (current?.stored ? write(spec) : store.create(kind, { metadata, spec }));
    // Kubernetes silently drops a field that its CRD lacks, which could make a private function public.
    const dropped = Object.entries(spec).find(
      ([field, value]) => value !== undefined && !(field in written.spec),
    );
    if (!dropped) return written;
    await undo();
    throw new Problem("conflict", coded("crds_outdated", { field: dropped[0] }));
  });
}

/** It outlasts other doors' changes, so that the console can tell whether an apply would undo its own. */
function managerAnnotation(author: Author | undefined, doors: string[]): Record<string, string> {
  return author && doors.includes(author.door) ? { [annotations.managedBy]: author.door } : {};
}

async function admit(
  checks: AdmissionChecks,
  mapping: ResourceMapping,
  wanted: Stored,
  current: Current | undefined,
): Promise<void> {
  const isNewFunction = !current && mapping.programIn(wanted.spec);
  if (isNewFunction) await checks.admitFunctionName(wanted.metadata);
  else if (!current?.stored) await checks.admitOneMore(mapping.kind, wanted.metadata);
  const routes = mapping.routesOf(wanted);
  if (current && isDeepStrictEqual(routes, mapping.routesOf(current.object))) return;
  for (const route of routes) await checks.admitRoute(route);
}
