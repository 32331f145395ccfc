import { Environments, Functions, HttpTriggers, Packages } from "#backends/fission/objects/kinds.ts";
import type { Tenant } from "./server.ts";

/** A Node function named `plain`, at `/p`, as kubectl would make it. */
export async function plainFunction(tenant: Tenant, code: string) {
  const { store } = tenant;
  const [environment, key] = [tenant.key("node"), tenant.key("plain")];
  await store.create(Environments, {
    metadata: environment,
    spec: { version: 3, poolsize: 1, runtime: { image: "ghcr.io/fission/node-env" } },
  });
  await store.create(Packages, { metadata: key, spec: { environment, deployment: { literal: btoa(code) } } });
  await store.create(Functions, {
    metadata: key,
    spec: {
      environment,
      package: { packageref: key },
      InvokeStrategy: { StrategyType: "execution", ExecutionStrategy: { ExecutorType: "poolmgr" } },
    },
  });
  await store.create(HttpTriggers, {
    metadata: key,
    spec: { relativeurl: "/p", methods: ["GET"], functionref: { type: "name", name: "plain" } },
  });
}
