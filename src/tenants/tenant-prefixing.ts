import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { routeOf } from "#backends/fission/routes.ts";
import type { TenantPrefixing } from "#backends/fission/tenant-prefixing.ts";
import type { Labels } from "#store/store.ts";

const LABEL_DOMAIN = "tenant.sless.io";

/**
 * Fission has one route table for everybody, so a tenant's routes are stored under its namespace. It also
 * copies labels to pods, so a tenant's labels are stored under a domain that nothing selects on.
 */
export const tenantPrefixing: TenantPrefixing = {
  separatesRoutes: true,

  storedPath: (namespace, path) => `/fn/${namespace}${path}`,

  visiblePath(namespace, stored) {
    const prefix = `/fn/${namespace}`;
    return stored.startsWith(`${prefix}/`) ? stored.slice(prefix.length) : stored;
  },

  storedLabel: (key) =>
    key.includes("/") ? key.replace("/", `.${LABEL_DOMAIN}/`) : `${LABEL_DOMAIN}/${key}`,
};

/** Whether a stored route lacks its tenant's prefix, which happens only if another tool created it. */
export function isBare({ metadata, spec }: HttpTrigger): boolean {
  const { path } = routeOf(spec);
  return tenantPrefixing.visiblePath(metadata.namespace, path) === path;
}

/** The tenant's own name for a stored label, or nothing if the label is not the tenant's. */
export function visibleLabel(stored: string): string | undefined {
  const [domain = "", name] = stored.split("/");
  if (domain === LABEL_DOMAIN) return name;
  return domain.endsWith(`.${LABEL_DOMAIN}`)
    ? `${domain.slice(0, -LABEL_DOMAIN.length - 1)}/${name}`
    : undefined;
}

/** Renames each key, and drops those that get no name. */
export function renameKeys(labels: Labels | undefined, rename: (key: string) => string | undefined): Labels {
  const renamed = Object.entries(labels ?? {}).map(([key, value]) => [rename(key), value] as const);
  return Object.fromEntries(renamed.filter(([key]) => key !== undefined));
}
