/** How what an owner calls a route or a label is stored. A platform keeps its tenants apart with it. */
export interface TenantPrefixing {
  /** Whether two namespaces can have the same route. */
  separatesRoutes: boolean;
  storedPath(namespace: string, path: string): string;
  visiblePath(namespace: string, stored: string): string;
  storedLabel(key: string): string;
}

/** For a cluster that is the owner's own. */
export const noPrefixing: TenantPrefixing = {
  separatesRoutes: false,
  storedPath: (_, path) => path,
  visiblePath: (_, stored) => stored,
  storedLabel: (key) => key,
};
