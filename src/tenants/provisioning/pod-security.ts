import { Namespaces } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { getExisting, retryOnConflict } from "#store/writes.ts";
import { withoutNullish } from "#support/records.ts";
import type { ProvisioningSettings } from "./settings.ts";
import { namespaceKey } from "./tenant-record.ts";

export const ENFORCE_LABEL = "pod-security.kubernetes.io/enforce";

/** Fission's images run as root, and its pods have no security context. Those of the pods driver are restricted. */
export function neededLevel(hasFission: boolean): "baseline" | "restricted" {
  return hasFission ? "baseline" : "restricted";
}

/** The level that tenants' namespaces get, if any. */
export function podSecurityLevel(settings: ProvisioningSettings, hasFission: boolean): string | undefined {
  const { SLESS_POD_SECURITY: level = neededLevel(hasFission) } = settings;
  return level === "none" ? undefined : level;
}

/** A level that the platform did not write is the administrator's, and stays. */
export function applyPodSecurity(store: ObjectStore, namespace: string, level?: string): Promise<void> {
  return retryOnConflict(async () => {
    const stored = await getExisting(store, Namespaces, namespaceKey(namespace));
    const { metadata } = stored;
    const present = metadata.labels?.[ENFORCE_LABEL];
    const applied = metadata.annotations?.[annotations.appliedPodSecurity];
    const isAdministrators = present !== undefined && present !== applied;
    const [label, note] = isAdministrators ? [present, undefined] : [level, level];
    if (label === present && note === applied) return;
    metadata.labels = withoutNullish({ ...metadata.labels, [ENFORCE_LABEL]: label });
    metadata.annotations = withoutNullish({
      ...metadata.annotations,
      [annotations.appliedPodSecurity]: note,
    });
    await store.update(Namespaces, stored);
  });
}
