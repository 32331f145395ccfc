// The attributes that every resource has, and how they map to an object's metadata.

import { ownersLabels } from "#backends/fission/terraform-attributes.ts";
import { parseImportId, refuseOtherTenants, warnOfOtherNamespace } from "#providers/common/identity.ts";
import { timeouts } from "#providers/common/timeouts.ts";
import { dnsLabel, labelKey, labelValue } from "#providers/common/validators.ts";
import { formatKey, type Labels, type Metadata, type ObjectKey } from "#store/store.ts";
import { pickBy } from "#support/records.ts";
import * as tf from "#terraform-plugin/index.ts";
import { type Backend, backendOf, type Context } from "./backend.ts";

export const identityAttributes = {
  name: tf.string("The object's name.", { required: true, replaces: true, validate: dnsLabel() }),
  namespace: tf.string(
    "The object's namespace. The default is the provider's `namespace`. On a platform, it is always the token's namespace.",
    {
      optional: true,
      computed: true,
      stable: true,
      replaces: true,
      validate: dnsLabel(),
    },
  ),
  labels: tf.map(
    "The object's labels. Labels that other tools add are kept.",
    tf.element.string({ validate: labelValue }),
    { validateKey: labelKey },
  ),
  id: tf.string("`namespace/name`.", { computed: true, stable: true }),
  uid: tf.string("The unique id that the cluster or the platform assigned to the object.", {
    computed: true,
    stable: true,
  }),
  timeouts,
};

export type Identity = tf.State<typeof identityAttributes>;
type PlannedIdentity = tf.Planned<typeof identityAttributes>;

export function keyOf(
  backend: Backend,
  { name, namespace, id }: Pick<Identity, "name" | "namespace"> & { id?: string | null },
): ObjectKey {
  if (backend.isPlatform) refuseOtherTenants(id, backend.namespace);
  return { name, namespace: backend.isPlatform || !namespace ? backend.namespace : namespace };
}

/** The key that a plan is about, if it is known yet. */
export function plannedKey(
  backend: Backend | undefined,
  config: PlannedIdentity,
  prior: Identity | null,
): ObjectKey | undefined {
  const { name, namespace } = config;
  if (!backend || name === tf.UNKNOWN || namespace === tf.UNKNOWN) return undefined;
  return keyOf(backend, { name, namespace: namespace ?? prior?.namespace ?? null });
}

export function planIdentity(
  config: PlannedIdentity,
  prior: Identity | null,
  context: Context,
): Partial<PlannedIdentity> {
  const { backend } = context.client;
  const { namespace } = config;
  if (!backend) return {};
  if (backend.isPlatform && namespace !== tf.UNKNOWN)
    warnOfOtherNamespace(namespace, backend.namespace, context, "namespace");
  if (prior) return backend.isPlatform && namespace !== tf.UNKNOWN ? { namespace: prior.namespace } : {};
  return namespace === null ? { namespace: backend.namespace } : {};
}

/** Makes a check that warns about the namespace of a resource that is new. */
function namespaceWarning(summary: string, why: "whyIgnored" | "whyPodsFillUp") {
  return async (config: PlannedIdentity, prior: Identity | null, context: Context): Promise<void> => {
    const { backend } = context.client;
    const key = prior ? undefined : plannedKey(backend, config, prior);
    const reason = key && (await backend?.[why]?.(key.namespace));
    if (reason) context.warn(summary, reason, "namespace");
  };
}

/** Only a warning, since the same apply may be about to register the namespace. */
export const warnIfIgnored = namespaceWarning("Fission does not watch the namespace", "whyIgnored");
export const warnIfPodsFillUp = namespaceWarning("A pooled function will stop answering", "whyPodsFillUp");

export async function refuseIfIgnored(backend: Backend, { namespace }: ObjectKey): Promise<void> {
  const reason = await backend.whyIgnored?.(namespace);
  if (reason) throw new tf.DiagnosticError("Fission does not watch the namespace", reason, "namespace");
}

export function identityState(
  state: Identity,
  { namespace, name, uid }: Omit<Metadata, "labels">,
): Partial<Identity> {
  return { namespace: state.namespace ?? namespace, id: formatKey({ namespace, name }), uid: uid ?? null };
}

export function importIdentity(id: string, context: Context): Partial<Identity> {
  const backend = backendOf(context);
  const { name, namespace } = parseImportId(id, backend.namespace);
  const key = keyOf(backend, { name, namespace });
  warnOfOtherNamespace(namespace, key.namespace, context);
  return key;
}

/** Only the labels that Terraform set are its business. Just after an import, those are all but the tools' own. */
export function trackedLabels(state: Identity, stored: Labels = {}): Labels {
  if (state.uid === null) return ownersLabels(stored);
  return pickBy(stored, (_, key) => Object.hasOwn(state.labels ?? {}, key));
}

export function relabel(metadata: Metadata, prior: Identity, planned: Identity): void {
  const others = pickBy(metadata.labels ?? {}, (_, key) => !Object.hasOwn(prior.labels ?? {}, key));
  metadata.labels = { ...others, ...planned.labels };
}
