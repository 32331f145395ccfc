import { retry } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, isProblem, Problem } from "#support/problem.ts";
import {
  type ApiObject,
  formatKey,
  type Kind,
  type Labels,
  type ObjectKey,
  type ObjectStore,
} from "./store.ts";

const ATTEMPTS = 12;

/** Retries a read-then-write after a conflict. */
export function retryOnConflict<T>(readThenWrite: () => Promise<T>): Promise<T> {
  return retry(
    readThenWrite,
    (error, failures) => isProblem(error, "conflict") && failures < ATTEMPTS && Math.random() * 10 * failures,
  );
}

export function notFound(kind: Kind, key: ObjectKey): Problem {
  return new Problem("not_found", coded("no_such_object", { kind: kind.kind, key: formatKey(key) }));
}

export function changed(kind: Kind, key: ObjectKey): Problem {
  return new Problem("conflict", coded("object_changed", { kind: kind.kind, key: formatKey(key) }));
}

export async function getExisting<T extends ApiObject>(
  store: ObjectStore,
  kind: Kind<T>,
  key: ObjectKey,
): Promise<T> {
  const object = await store.get(kind, key);
  if (!object) throw notFound(kind, key);
  return object;
}

/** Edits the current object in place, so that whatever other writers put there stays. */
export function modify<T extends ApiObject>(
  store: ObjectStore,
  kind: Kind<T>,
  key: ObjectKey,
  edit: (current: T) => unknown,
): Promise<T> {
  return retryOnConflict(async () => {
    const current = await getExisting(store, kind, key);
    await edit(current);
    return store.update(kind, current);
  });
}

export function annotate(store: ObjectStore, kind: Kind, key: ObjectKey, marks: Labels): Promise<unknown> {
  return modify(store, kind, key, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, ...marks };
  });
}

/** Makes the object unless one of that name exists, and returns whichever is stored. */
export async function ensure<T extends ApiObject>(store: ObjectStore, kind: Kind<T>, object: T): Promise<T> {
  const stored =
    (await store.get(kind, object.metadata)) ??
    (await store.create(kind, object).catch(ignoring("already_exists")));
  return stored ?? getExisting(store, kind, object.metadata);
}

/** Sets a new object's first status, unless `first` returns undefined because a controller already set one. */
export function initialiseStatus<T extends ApiObject & { status?: unknown }>(
  store: ObjectStore,
  kind: Kind<T>,
  { metadata }: T,
  first: (current: T) => T["status"] | undefined,
): Promise<T> {
  return retryOnConflict(async () => {
    const current = await getExisting(store, kind, metadata);
    const status = first(current);
    return status ? store.updateStatus(kind, { ...current, status }) : current;
  });
}
