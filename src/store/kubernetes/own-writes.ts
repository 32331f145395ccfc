// Recognises our own write in the stored object when its response was lost.
import { isDeepStrictEqual } from "node:util";
import type { ApiObject } from "#store/store.ts";

/** Checks a create. The server may have added defaults, and it sets the status. */
export function holdsAllOf(stored: ApiObject, sent: ApiObject): boolean {
  return contains(stored, asSent({ ...sent, status: undefined }));
}

/** Checks an update. It may have removed fields, so the content must match exactly. */
export function isSameContent(stored: ApiObject, sent: ApiObject): boolean {
  return isDeepStrictEqual(contentOf(stored), contentOf(sent));
}

function contentOf(object: ApiObject): unknown {
  const bookkeeping = { resourceVersion: undefined, generation: undefined, managedFields: undefined };
  return asSent({ ...object, metadata: { ...object.metadata, ...bookkeeping } });
}

/** Removes nulls and empty maps, which the server sometimes drops. */
function asSent(object: object): unknown {
  const isEmpty = (value: unknown): boolean => value === null || isDeepStrictEqual(value, {});
  return JSON.parse(JSON.stringify(object), (_, value) => (isEmpty(value) ? undefined : value));
}

function contains(stored: unknown, sent: unknown): boolean {
  if (typeof sent !== "object" || sent === null) return stored === sent;
  return Object.entries(sent).every(([key, value]) => contains(Object(stored)[key], value));
}
