// Reads what an earlier tool left in one namespace.

import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, ResourceQuotas, type Secret, Secrets } from "#store/core-kinds.ts";
import { isPlatformMade } from "#store/labels.ts";
import type { ApiObject, Kind, ObjectStore } from "#store/store.ts";
import { ignoring } from "#support/problem.ts";
import { RESERVED_NAMES } from "#tenants/admission.ts";
import { type Adoption, adoptedExpiryOf, adoptionIn, parseExpiry } from "./record.ts";

export interface Survey {
  adoption: Adoption;
  expiries: { function: string; at: string }[];
  /** As `Kind/name`. */
  mounts: string[];
  notes: string[];
}

export async function survey(
  store: ObjectStore,
  { namespace, functions }: { namespace: ApiObject; functions: FissionFunction[] },
  asked: string | undefined,
): Promise<Survey> {
  const before = adoptionIn(namespace);
  const expiryAnnotation = asked ?? before?.expiryAnnotation;
  const mounts = [
    ...(await mounted(store, Secrets, functions, "secrets")),
    ...(await mounted(store, ConfigMaps, functions, "configmaps")),
  ];
  const owned = new Set([...(before?.owned ?? []), ...mounts.map(({ uid }) => uid)]);
  return {
    adoption: { expiryAnnotation, owned: [...owned].sort() },
    expiries: functions.flatMap((fn) => {
      const expiry = adoptedExpiryOf(fn, { expiryAnnotation });
      return Number.isFinite(expiry)
        ? { function: fn.metadata.name, at: new Date(expiry).toISOString() }
        : [];
    }),
    mounts: mounts.map(({ name }) => name),
    notes: [
      ...expiryNotes(functions, expiryAnnotation),
      ...(await quotaNotes(store, namespace.metadata.name)),
    ],
  };
}

/** A function can read what it mounts already, so its owner gains no sight of anything. */
async function mounted(
  store: ObjectStore,
  kind: Kind<Secret>,
  functions: FissionFunction[],
  field: "secrets" | "configmaps",
): Promise<{ name: string; uid: string }[]> {
  const namespace = functions[0]?.metadata.namespace ?? "";
  const names = new Set(functions.flatMap(({ spec }) => spec[field] ?? []).map(({ name }) => name));
  const wanted = [...names].filter((name) => !RESERVED_NAMES.test(name)).sort();
  const objects = await Promise.all(wanted.map((name) => store.get(kind, { namespace, name })));
  return objects
    .filter((object) => object !== undefined)
    .filter((object) => !isPlatformMade(object) && (object.type ?? "Opaque") === "Opaque")
    .map(({ metadata: { name, uid = "" } }) => ({ name: `${kind.kind}/${name}`, uid }));
}

function expiryNotes(functions: FissionFunction[], annotation: string | undefined): string[] {
  if (annotation) {
    return functions.flatMap(({ metadata: { name, annotations } }) => {
      const text = annotations?.[annotation];
      return text && !parseExpiry(text) ? `${name} will never expire: its ${annotation} is not a time.` : [];
    });
  }
  const keys = new Set(functions.flatMap(({ metadata }) => Object.keys(metadata.annotations ?? {})));
  return [...keys]
    .filter((key) => /expir/i.test(key) && !key.startsWith("sless.io/"))
    .map(
      (key) =>
        `Functions have the annotation ${key}. If it is their expiry time, add --expiry-annotation ${key}`,
    );
}

async function quotaNotes(store: ObjectStore, namespace: string): Promise<string[]> {
  const quotas = await store.list(ResourceQuotas, { namespace }).catch(ignoring("forbidden"));
  return (quotas?.items ?? [])
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== "user-quota")
    .map((name) => `The ResourceQuota ${name} is left in force beside ours. Delete it if it is old.`);
}
