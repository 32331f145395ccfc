import { expect, test } from "bun:test";
import { Environments, Packages, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { modify } from "#store/writes.ts";
import type { ControlPlane } from "#test/control-plane.ts";

/** What the store does with Fission's kinds, whichever CRDs define them. */
export function fissionSuite(plane: ControlPlane) {
  const spec = { version: 3, runtime: { image: "node" }, resources: { limits: { cpu: 1, memory: "1Gi" } } };

  test("a misspelt field is refused, not dropped", async () => {
    const { store, key } = await plane.namespace();
    const misspelt = { ...spec, poolSize: 1 };
    const complaint = 'unknown field "spec.poolSize"';
    await expect(store.create(Environments, { metadata: key("a"), spec: misspelt })).rejects.toThrow(
      complaint,
    );
    const created = await store.create(Environments, { metadata: key("a"), spec });
    expect(created.spec).toEqual(spec);
    await expect(store.update(Environments, { ...created, spec: misspelt })).rejects.toThrow(complaint);
  });

  test("required fields are checked, and defaults stored", async () => {
    const { store, key } = await plane.namespace();
    const create = (spec) => store.create(TimeTriggers, { metadata: key("a"), spec });
    await expect(create({ cron: "@hourly" })).rejects.toThrow("spec.functionref: Required value");
    const functionref = { type: "name", name: "f", functionweights: null };
    const { spec } = await create({ cron: "@hourly", functionref });
    expect(spec).toEqual({ cron: "@hourly", functionref, method: "POST", subpath: "/" });
  });

  test("a Package's status is written wherever this version keeps it", async () => {
    const { store, key } = await plane.namespace();
    const separate = plane.options.fission === "v1.27.0";
    expect(await store.separatesStatus(Packages)).toBe(separate);
    const created = await store.create(Packages, { metadata: key("a"), spec: { environment: key("node") } });
    const updated = await store.update(Packages, { ...created, status: { buildstatus: "running" } });
    expect(updated.status?.buildstatus).toBe(separate ? undefined : "running");
    await store.updateStatus(Packages, { ...updated, status: { buildstatus: "failed" } });
    expect((await store.get(Packages, key("a"))).status.buildstatus).toBe("failed");
  });

  test("what another writer put there stays", async () => {
    const { store, key } = await plane.namespace();
    await store.create(Environments, { metadata: key("a"), spec });
    const marks = { labels: { team: "x" }, annotations: { note: "y" }, finalizers: ["example.com/keep"] };
    const theirs = { metadata: { ...key("a"), ...marks }, spec: { keeparchive: true } };
    await plane.apply([{ apiVersion: "fission.io/v1", kind: "Environment", ...theirs }]);
    const ours = await modify(store, Environments, key("a"), (it) => Object.assign(it.spec, { poolsize: 1 }));
    expect(ours).toMatchObject({ ...theirs, spec: { keeparchive: true, poolsize: 1 } });
    expect(ours.metadata.managedFields.map(({ manager }) => manager).sort()).toEqual(["sless", "test"]);
  });
}
