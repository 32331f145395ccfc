// How a write whose answer was lost is recognised in what is stored.
import { isDeepStrictEqual } from "node:util";
import type { ApiObject } from "#store/store.ts";

/** For a create. The server may have added defaults, and the status is its to set. */
export function holdsAllOf(stored: ApiObject, sent: ApiObject): boolean {
  return contains(stored, asSent({ ...sent, status: undefined }));
}

/** For an update, which may have removed something: so nothing may have been added either. */
export function isSameContent(stored: ApiObject, sent: ApiObject): boolean {
  return isDeepStrictEqual(contentOf(stored), contentOf(sent));
}

function contentOf(object: ApiObject): unknown {
  const bookkeeping = { resourceVersion: undefined, generation: undefined, managedFields: undefined };
  return asSent({ ...object, metadata: { ...object.metadata, ...bookkeeping } });
}

/** Without nulls and empty maps, which the server drops in places. */
function asSent(object: object): unknown {
  const isEmpty = (value: unknown): boolean => value === null || isDeepStrictEqual(value, {});
  return JSON.parse(JSON.stringify(object), (_, value) => (isEmpty(value) ? undefined : value));
}

function contains(stored: unknown, sent: unknown): boolean {
  if (typeof sent !== "object" || sent === null) return stored === sent;
  return Object.entries(sent).every(([key, value]) => contains(Object(stored)[key], value));
}
