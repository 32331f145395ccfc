import { afterAll, describe, expect, test } from "bun:test";
import { z } from "zod";
import { Environments } from "#backends/fission/objects/kinds.ts";
import { cachingStore } from "#store/cache/caching-store.ts";
import { ConfigMaps } from "#store/core-kinds.ts";
import { definitionOf } from "#store/crd.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { storeSuite } from "#store/store.suite.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { connectingSuite } from "./connecting.suite.ts";
import { execPluginSuite } from "./exec-plugin.suite.ts";
import { faultsSuite } from "./faults.suite.ts";
import { fissionSuite } from "./fission.suite.ts";

describeWith([...controlPlaneTools, "kubectl"], "the store on Kubernetes", () => {
  const plane = sharedControlPlane();

  storeSuite(async () => ({ ...(await plane.namespace()), store: new KubernetesStore(plane.client, 2) }));
  describe("behind a cache", () => {
    const stop = new AbortController();
    afterAll(() => stop.abort());
    const options = { kinds: new Map([[ConfigMaps, {}]]), directReads: 0, signal: stop.signal };
    storeSuite(
      async () => {
        const { namespace } = await plane.namespace();
        const store = cachingStore(plane.store, options);
        await store.list(ConfigMaps, { namespace });
        return { store, namespace };
      },
      { direct: () => plane.store },
    );
  });
  describe("with Fission v1.22", () => fissionSuite(plane));
  describe("through a faulty network", () => faultsSuite(plane));
  describe("connecting", () => connectingSuite(plane));
  describe("an exec plugin", () => execPluginSuite(plane));

  test("a kind that is not installed is never taken for a deleted object", async () => {
    const { store, key } = await plane.namespace();
    for (const kind of [
      { ...Environments, plural: "gadgets" },
      { ...Environments, apiVersion: "fission.io/v9" },
    ]) {
      for (const call of [
        () => store.get(kind, key("a")),
        () => store.delete(kind, key("a")),
        () => store.list(kind),
        () => store.create(kind, { metadata: key("a") }),
      ]) {
        await expect(call()).rejects.toThrow("Is Fission installed there?");
      }
    }
  });

  test("a missing namespace is named", async () => {
    const metadata = { namespace: "nowhere", name: "a" };
    const spec = { version: 3, runtime: { image: "node" } };
    const refusal = {
      code: "invalid",
      message: expect.stringContaining('namespace "nowhere" does not exist'),
    };
    await expect(plane.store.create(ConfigMaps, { metadata })).rejects.toMatchObject(refusal);
    await expect(plane.store.create(Environments, { metadata, spec })).rejects.toMatchObject(refusal);
  });

  test("a CRD made from a schema has its limits, defaults, status and columns", async () => {
    const { store, key, namespace } = await plane.namespace();
    const kind = { apiVersion: "example.com/v1", kind: "Widget", plural: "widgets" };
    const spec = z.strictObject({ size: z.int().max(9).default(3) });
    const columns = [{ name: "Size", type: "integer", jsonPath: ".spec.size" }];
    const status = z.strictObject({ phase: z.string() });
    await plane.apply([definitionOf({ kind, spec, status, statusSubresource: true, columns })]);
    await eventually(() => store.create(kind, { metadata: key("a"), spec: {} }));
    await expect(store.create(kind, { metadata: key("b"), spec: { size: 10 } })).rejects.toThrow("spec.size");
    await eventually(async () => expect(await store.separatesStatus(kind)).toBe(true));
    const table = await plane.client.json({
      path: `/apis/example.com/v1/namespaces/${namespace}/widgets`,
      headers: { accept: "application/json;as=Table;g=meta.k8s.io;v=v1" },
    });
    expect(table.rows[0].cells).toEqual(["a", 3]);
  });
});

for (const options of [
  { fission: "v1.27.0" },
  { fission: "v1.22.0", generatedCrds: true },
  { fission: "v1.27.0", generatedCrds: true },
] as const) {
  const whose = "generatedCrds" in options ? "generated CRDs" : "the CRDs";
  describeWith(controlPlaneTools, `the store with ${whose} of Fission ${options.fission}`, () =>
    fissionSuite(sharedControlPlane(options)),
  );
}
