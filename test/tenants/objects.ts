import type { Labels } from "#store/store.ts";

export const packageObject = (namespace: string, name: string, labels: Labels = {}) => ({
  metadata: { namespace, name, labels },
  spec: { environment: { namespace, name: "node" } },
});

export const functionObject = (namespace: string, name: string) => ({
  metadata: { namespace, name },
  spec: { environment: { namespace, name: "node" }, package: { functionName: "main" }, InvokeStrategy: {} },
});
