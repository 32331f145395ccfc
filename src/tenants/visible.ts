// How a stored object looks to its tenant, and how what the tenant wrote is stored.

import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type HttpTrigger,
  HttpTriggers,
  type TimeTrigger,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import { routeOf, withPaths } from "#backends/fission/routes.ts";
import { cronOf, isParked, withSchedule } from "#backends/fission/time-trigger.ts";
import { ConfigMaps, type Secret, Secrets } from "#store/core-kinds.ts";
import { annotations, labels } from "#store/labels.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import { unlessEmpty } from "#support/records.ts";
import { isBare, renameKeys, tenantPrefixing, visibleLabel } from "./tenant-prefixing.ts";

export const writableAnnotations: string[] = [annotations.code, annotations.unsettled, annotations.managedBy];
export const readOnlyAnnotations: string[] = [
  annotations.dataKeys,
  annotations.dataRevision,
  annotations.scheduleSince,
  annotations.routeOff,
  annotations.scheduleOff,
  annotations.queueOff,
];

/** Fission and the platform keep Secrets and ConfigMaps of their own in a tenant's namespace. */
export function isShared(kind: Kind): boolean {
  return kind === Secrets || kind === ConfigMaps;
}

export function isVisible(kind: Kind, stored: ApiObject): boolean {
  return !isShared(kind) || stored.metadata.labels?.[labels.tenantOwned] === "true";
}

export function toVisible<T extends ApiObject>(kind: Kind<T>, stored: T): T {
  const { namespace, name, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } =
    stored.metadata;
  const shown = [...writableAnnotations, ...readOnlyAnnotations];
  const metadata = {
    ...{ namespace, name, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp },
    labels: unlessEmpty(renameKeys(stored.metadata.labels, visibleLabel)),
    annotations: unlessEmpty(
      renameKeys(stored.metadata.annotations, (key) => (shown.includes(key) ? key : undefined)),
    ),
  };
  const object = { ...stored, metadata };
  if (is(Secrets, kind, object)) return { ...object, data: undefined };
  if (is(HttpTriggers, kind, object)) return rerouted(object, tenantPrefixing.visiblePath);
  if (is(TimeTriggers, kind, stored)) return { ...object, spec: { ...stored.spec, cron: cronOf(stored) } };
  return object;
}

/** Metadata that is hidden from the tenant is kept from the current object. */
export function toStored<T extends ApiObject>(kind: Kind<T>, written: T, current: T | undefined): T {
  const { namespace, name, uid, resourceVersion } = written.metadata;
  const isWritable = (key: string): boolean => writableAnnotations.includes(key);
  const metadata = {
    ...current?.metadata,
    ...(current ? { namespace, name, uid, resourceVersion } : { namespace, name }),
    labels: unlessEmpty({
      ...renameKeys(current?.metadata.labels, (key) => (visibleLabel(key) ? undefined : key)),
      ...renameKeys(written.metadata.labels, tenantPrefixing.storedLabel),
      ...(isShared(kind) ? { [labels.tenantOwned]: "true" } : {}),
    }),
    annotations: unlessEmpty({
      ...renameKeys(current?.metadata.annotations, (key) => (isWritable(key) ? undefined : key)),
      ...renameKeys(written.metadata.annotations, (key) => (isWritable(key) ? key : undefined)),
    }),
  };
  const object = { ...written, metadata };
  if (is(Secrets, kind, object)) return withSecretData(object, current);
  if (is(TimeTriggers, kind, object)) return withStoredSchedule(object, current as TimeTrigger | undefined);
  if (!is(HttpTriggers, kind, object)) return object;
  const staysBare = current && is(HttpTriggers, kind, current) && keepsBareRoute(object, current);
  return staysBare ? object : rerouted(object, tenantPrefixing.storedPath);
}

/** An edit leaves the trigger with whichever timer fires it, and only a new `cron` starts its interval again. */
function withStoredSchedule<T extends TimeTrigger>(written: T, current: TimeTrigger | undefined): T {
  const { spec } = written;
  if (current && cronOf(current) === spec.cron)
    return { ...written, spec: { ...spec, cron: current.spec.cron } };
  return withSchedule(written, spec.cron, { parks: current !== undefined && isParked(current) });
}

/** An adopted route keeps its unprefixed path only while unchanged, so it cannot take over another tenant's route. */
function keepsBareRoute(written: HttpTrigger, current: HttpTrigger): boolean {
  return isBare(current) && isDeepStrictEqual(routeOf(written.spec), routeOf(current.spec));
}

/** A Secret is read without its data, so one that is written back without data keeps the stored data. */
function withSecretData<T extends Secret>(secret: T, current: Secret | undefined): T {
  const data = secret.data ?? current?.data ?? {};
  if (current && isDeepStrictEqual(data, current.data ?? {})) return { ...secret, data: current.data };
  const dataAnnotations = {
    [annotations.dataKeys]: Object.keys(data).sort().join(","),
    [annotations.dataRevision]: randomBytes(8).toString("hex"),
  };
  return {
    ...secret,
    data,
    metadata: { ...secret.metadata, annotations: { ...secret.metadata.annotations, ...dataAnnotations } },
  };
}

function rerouted<T extends HttpTrigger>(
  trigger: T,
  translate: (namespace: string, path: string) => string,
): T {
  return { ...trigger, spec: withPaths(trigger, (path) => translate(trigger.metadata.namespace, path)).spec };
}

/** Narrows an object's type by the kind that was requested. */
export function is<Wanted extends ApiObject, T extends ApiObject>(
  wanted: Kind<Wanted>,
  kind: Kind,
  _object: T,
): _object is T & Wanted {
  return kind === wanted;
}
