import { describe, expect, test } from "bun:test";
import { UnsecuredJWT } from "jose";
import { mergePatch } from "#api/objects/merge-patch.ts";
import { LocalTokens, newSigningKey } from "#auth/local-tokens.ts";
import * as kinds from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { storeSuite } from "#store/store.suite.ts";
import { runSless, sharedServer, type Tenant } from "#test/server.ts";

const server = sharedServer();
const { Environments, Functions, HttpTriggers, Packages, QueueTriggers, TimeTriggers, WatchTriggers } = kinds;

describe("a tenant's store, over HTTP", () => storeSuite(() => server.tenant(), { takesFinalizers: false }));

const functionref = { type: "name", name: "f" };

function harmless(kind, { namespace }: Tenant) {
  const own = { namespace, name: "x" };
  const spec = {
    Environment: { version: 3, runtime: { image: "ghcr.io/fission/node-env:1.2" } },
    Package: { environment: own, deployment: { literal: btoa("code") } },
    Function: { environment: own, package: { packageref: own }, InvokeStrategy: {} },
    HTTPTrigger: { relativeurl: "/x", methods: ["GET"], functionref },
    TimeTrigger: { cron: "@daily", functionref },
    KubernetesWatchTrigger: { namespace, type: "pod", functionref },
    MessageQueueTrigger: { topic: "t", mqtkind: "keda", functionref },
  }[kind.kind];
  return { metadata: own, spec };
}

function patch(tenant: Tenant, kind, body: unknown) {
  return tenant.platform.client.json({
    method: "PATCH",
    path: `/apis/fission.io/v1/namespaces/${tenant.namespace}/${kind.plural}/x`,
    headers: { "content-type": "application/merge-patch+json" },
    json: body,
  });
}

const pod = { hostPID: true };

test.each([
  ["spec.runtime.podspec", Environments, pod],
  ["spec.runtime.container", Environments, { name: "x" }],
  ["spec.builder.podspec", Environments, pod],
  ["spec.builder.container", Environments, { name: "x" }],
  ["spec.runtime.image", Environments, "ghcr.io/fission/other/node-env"],
  ["spec.builder.image", Environments, "example.test/ghcr.io/fission/node-builder"],
  ["spec.imagepullsecret", Environments, "registry"],
  ["spec.allowedFunctionsPerContainer", Environments, "infinite"],
  ["spec.resources.limits.memory", Environments, "64Gi"],
  ["metadata.labels.functionName", Environments, "x"],
  ["metadata.annotations.anything", Environments, "x"],
  ["metadata.finalizers", Environments, ["x"]],
  ["spec.environment.namespace", Packages, "other"],
  ["spec.source.url", Packages, "https://example.test/code.zip"],
  ["spec.podspec", Functions, pod],
  ["spec.environment.namespace", Functions, "other"],
  ["spec.package.packageref.namespace", Functions, "other"],
  ["spec.secrets", Functions, [{ namespace: "other", name: "s" }]],
  ["spec.configmaps", Functions, [{ namespace: "other", name: "s" }]],
  ["spec.InvokeStrategy.ExecutionStrategy", Functions, { ExecutorType: "container", MaxScale: 1 }],
  ["spec.createingress", HttpTriggers, true],
  ["spec.ingressconfig", HttpTriggers, { host: "example.test" }],
  ["spec.host", HttpTriggers, "example.test"],
  ["spec.relativeurl", HttpTriggers, "/../other"],
  ["spec.relativeurl", HttpTriggers, "/{x:(?:a+)+}"],
  ["spec.prefix", HttpTriggers, "/{a:.*}/{b:.*}"],
  ["spec.subpath", TimeTriggers, "/../../other/f"],
  ["spec.namespace", WatchTriggers, "other"],
  ["spec.metadata", QueueTriggers, { host: "example.test" }],
  ["spec.podspec", QueueTriggers, pod],
  ["spec.mqtkind", QueueTriggers, "fission"],
])("%s is refused by name, when creating and when patching (%#)", async (field, kind, value) => {
  const tenant = await server.tenant();
  const change = field.split(".").reduceRight((inner, key) => ({ [key]: inner }), value);
  const refusal = { code: "forbidden", message: expect.stringContaining(field) };
  await expect(tenant.store.create(kind, mergePatch(harmless(kind, tenant), change))).rejects.toMatchObject(
    refusal,
  );
  expect(await tenant.stored()).toEqual([]);

  const created = await tenant.store.create(kind, harmless(kind, tenant));
  await expect(patch(tenant, kind, change)).rejects.toMatchObject(refusal);
  expect(await tenant.store.get(kind, created.metadata)).toHaveProperty("spec", created.spec);
});

test.each([
  [{ spec: { poolSize: 1 } }, "spec.poolSize: is not a known field"],
  [{ spec: { version: "3" } }, "spec.version"],
  [{ spec: { runtime: null } }, "spec.runtime: is required"],
  [{ metadata: { name: "Not_A_Name" } }, "metadata.name"],
])("a malformed object is refused with its field (%#)", async (change, cause) => {
  const tenant = await server.tenant();
  const creation = tenant.store.create(Environments, mergePatch(harmless(Environments, tenant), change));
  await expect(creation).rejects.toMatchObject({ code: "invalid", message: expect.stringContaining(cause) });
});

test("a tenant may say which tool manages a function, but not that the operator does", async () => {
  const tenant = await server.tenant();
  await tenant.store.create(Functions, harmless(Functions, tenant));
  const mark = (tool: string) =>
    patch(tenant, Functions, { metadata: { annotations: { "sless.io/managed-by": tool } } });
  await mark("terraform");
  await expect(mark("operator")).rejects.toMatchObject({ code: "forbidden" });
  expect((await tenant.api("GET /functions")).body).toMatchObject([{ managed_by: "terraform" }]);
});

test.each(["x%2Fstatus", "x%2Cy"])("the function %s does not exist, by any way in", async (name) => {
  const tenant = await server.tenant();
  await tenant.store.create(Functions, harmless(Functions, tenant));
  const inGroup = (group: string) => `/apis/${group}/v1/namespaces/${tenant.namespace}`;
  for (const base of ["/console/api", inGroup("fission.io"), inGroup("platform.sless.io")]) {
    for (const method of ["GET", "DELETE"]) {
      const { status } = await tenant.platform.client.fetch({ method, path: `${base}/functions/${name}` });
      expect([method, base, status]).toEqual([method, base, 404]);
    }
  }
});

test("a patch changes only what it names, and routes are seen as they were written", async () => {
  const tenant = await server.tenant();
  await tenant.store.create(HttpTriggers, harmless(HttpTriggers, tenant));
  const patched = await patch(tenant, HttpTriggers, { spec: { methods: ["PUT"] } });
  expect(patched.spec).toEqual({ relativeurl: "/x", methods: ["PUT"], functionref });
});

test("secret values are never read back, and the platform's Secrets are out of reach", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", { "index.js": "module.exports = () => 1" }, { secretEnv: { KEY: "value" } });
  const own = await tenant.store.create(Secrets, {
    metadata: tenant.key("own"),
    data: { key: btoa("value") },
  });
  expect(own.data).toBeUndefined();
  expect((await tenant.store.list(Secrets, { namespace: tenant.namespace })).items).toEqual([own]);
  expect(await tenant.store.update(Secrets, own)).toEqual(own);

  const [platforms] = (await tenant.store.get(Functions, tenant.key("f"))).spec.secrets;
  expect(await tenant.store.get(Secrets, platforms)).toBeUndefined();
  expect(await tenant.store.delete(Secrets, platforms)).toBe(false);
  for (const secret of [platforms, tenant.key("fission-internal-auth")]) {
    const mounting = mergePatch(harmless(Functions, tenant), { spec: { secrets: [secret] } });
    await expect(tenant.store.create(Functions, mounting)).rejects.toThrow("is the platform's own");
  }
});

test("one tenant reaches neither another's objects nor its archives", async () => {
  const [owner, other] = [await server.tenant(), await server.tenant()];
  const theirs = await owner.store.create(ConfigMaps, { metadata: owner.key("x") });
  const url = await owner.platform.put(owner.namespace, Buffer.from("code"));
  const attempts = [
    () => other.store.get(ConfigMaps, theirs.metadata),
    () => other.store.list(ConfigMaps, { namespace: owner.namespace }),
    () => other.store.update(ConfigMaps, theirs),
    () => other.store.delete(ConfigMaps, theirs.metadata),
    () => other.platform.describe(owner.key("f")),
    () => other.platform.get(owner.namespace, url),
    () =>
      other.platform.client.json({
        method: "POST",
        path: `/api/v1/namespaces/${other.namespace}/configmaps`,
        json: theirs,
      }),
    () => other.store.create(Packages, mergePatch(harmless(Packages, other), { spec: { source: { url } } })),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "forbidden" });
  await expect(other.platform.get(other.namespace, url)).rejects.toMatchObject({ code: "not_found" });
  expect((await other.store.list(ConfigMaps, { namespace: other.namespace })).items).toEqual([]);
});

test("only a token that this installation signed is accepted", async () => {
  const issue = async (...flags: string[]) =>
    (
      await runSless(["token", "livetest@test.local", "--data-dir", server.dataDirectory, ...flags])
    ).stdout.trim();
  const auth = (headers: HeadersInit) => fetch(`${server.url}/console/api/auth`, { method: "POST", headers });
  expect(await (await auth({ authorization: `Bearer ${await issue()}` })).json()).toMatchObject({
    namespace: "fission-c3fce59430e41b0f",
  });

  const unsigned = new UnsecuredJWT({ sub: "local", iss: "sless" }).setExpirationTime("1h").encode();
  const foreign = await new LocalTokens(newSigningKey()).issue("local", 60_000);
  for (const token of [unsigned, foreign, await issue("--ttl", "1ms"), "nonsense"]) {
    expect((await auth({ authorization: `Bearer ${token}` })).status).toBe(401);
  }
  expect((await auth({ "x-test-sub": "local" })).status).toBe(401);
});

test("a missing field is named as required", async () => {
  const tenant = await server.tenant();
  const { metadata, spec } = harmless(HttpTriggers, tenant);
  const weighted = { type: "function-weights", functionweights: { f: 100 } };
  await expect(
    tenant.store.create(HttpTriggers, { metadata, spec: { ...spec, functionref: weighted } }),
  ).rejects.toThrow("spec.functionref.name: is required");
});
