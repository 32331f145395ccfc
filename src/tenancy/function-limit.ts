import { functionNamesIn } from "#fission/deploy/attempts.ts";
import type { ObjectKey, ObjectStore } from "#objects/store.ts";
import { Problem } from "#support/problem.ts";

/** Refuses a function past the tenant's limit. The namespace's lock must be held until the function is stored. */
export type FunctionLimit = (key: ObjectKey) => Promise<void>;

export function functionLimit(store: ObjectStore, limitOf: (namespace: string) => number): FunctionLimit {
  return async ({ namespace, name }) => {
    const [names, limit] = [await functionNamesIn(store, namespace), limitOf(namespace)];
    if (names.has(name) || names.size < limit) return;
    throw new Problem(
      "limit_reached",
      `The limit of ${limit} functions is reached. Delete one, or ask for a larger quota.`,
    );
  };
}
