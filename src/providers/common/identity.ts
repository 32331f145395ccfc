import type { ObjectKey } from "#store/store.ts";
import { isDnsLabel } from "#support/names.ts";
import * as tf from "#terraform-plugin/index.ts";

export function parseImportId(id: string, defaultNamespace: string): ObjectKey {
  const [name = "", namespace = defaultNamespace, ...rest] = id.split("/").reverse();
  if (rest.length > 0 || !isDnsLabel(name) || !isDnsLabel(namespace))
    throw new tf.DiagnosticError("Invalid import id", `"${id}" is not of the form namespace/name.`);
  return { namespace, name };
}

/** Warns if a namespace was asked for that is not the token's. */
export function warnOfOtherNamespace(
  asked: string | null,
  namespace: string,
  context: tf.CallContext,
  path?: tf.Path,
): void {
  if (asked && asked !== namespace)
    context.warn("The namespace is ignored", `The token decides it, and it is ${namespace}.`, path);
}

/** Otherwise a stale token would have us update and destroy another tenant's objects of the same names. */
export function refuseOtherTenants(id: string | null | undefined, namespace: string): void {
  if (!id || id.startsWith(`${namespace}/`)) return;
  throw new tf.DiagnosticError(
    "The token is another tenant's",
    `The state holds ${id}, but the token is for the namespace ${namespace}. Use the token that made it, or a new state.`,
  );
}
