// What a cluster holds before sless comes: Fission, and tenants that some other tool made.
import { TenantNames } from "#auth/tenant.ts";

export const EXPIRY = "earlier.example/expires-at";

export const namespaceOf = (prefix: string, sub: string) => new TenantNames(prefix).tenantOf(sub).namespace;

export function object(apiVersion: string, kind: string, metadata: object, body: object = {}) {
  return { apiVersion, kind, metadata, ...body };
}

/** With a quota of 20 pods and 4 CPUs, and containers that are limited to 500m. */
export function oldNamespace(namespace: string) {
  const hard = { pods: "20", "limits.cpu": "4", "count/functions.fission.io": "20" };
  const limits = [{ type: "Container", default: { cpu: "500m" } }];
  const environment = { version: 3, runtime: { image: "ghcr.io/fission/node-env" } };
  return [
    object("v1", "Namespace", { name: namespace }),
    object("v1", "LimitRange", { namespace, name: "user-limits" }, { spec: { limits } }),
    object("fission.io/v1", "Environment", { namespace, name: "node" }, { spec: environment }),
    object("v1", "ResourceQuota", { namespace, name: "user-quota" }, { spec: { hard } }),
  ];
}

export function oldFunction(namespace: string, name: string, { expiresAt, spec, route } = {}) {
  const [key, environment] = [
    { namespace, name },
    { namespace, name: "node" },
  ];
  const deployment = { type: "literal", literal: btoa("module.exports = () => ({ status: 200 });") };
  const InvokeStrategy = { StrategyType: "execution", ExecutionStrategy: { ExecutorType: "poolmgr" } };
  return [
    object("fission.io/v1", "Package", key, { spec: { environment, deployment } }),
    object(
      "fission.io/v1",
      "Function",
      { ...key, annotations: expiresAt && { [EXPIRY]: expiresAt } },
      { spec: { environment, package: { packageref: key }, InvokeStrategy, ...spec } },
    ),
    object("fission.io/v1", "HTTPTrigger", key, {
      spec: { relativeurl: `/${name}`, methods: ["GET"], functionref: { type: "name", name }, ...route },
    }),
  ];
}

export function routerService(type: string) {
  const spec = { type, selector: { svc: "router" }, ports: [{ port: 80 }] };
  return object("v1", "Service", { namespace: "fission", name: "router" }, { spec });
}

export function component(name: string, variables: Record<string, string>) {
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const containers = [{ name, image: "ghcr.io/fission/fission-bundle:v1.22.0", env }];
  const template = { metadata: { labels: { svc: name } }, spec: { containers } };
  const spec = { replicas: 0, selector: { matchLabels: { svc: name } }, template };
  return object("apps/v1", "Deployment", { namespace: "fission", name }, { spec });
}
