import { expect, test } from "bun:test";
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { Namespaces, Secrets } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import { defaultQuota } from "#tenants/quota.ts";
import { eventually } from "#test/eventually.ts";
import { functionObject, packageObject } from "./objects.ts";
import { annotate, daysAgo, intercepted, namespaceKey, newTenant, type Replica } from "./replica.ts";

export interface Setting {
  /** May do anything. */
  admin(): ObjectStore;
  /** What the server uses. */
  store(): ObjectStore;
  start(options?: { store?: ObjectStore }): Promise<Replica>;
}

/** What `Tenants` does in either store. */
export function tenantsSuite({ admin, store, start }: Setting) {
  test("a tenant is made on first use, and then costs no store call but an hourly note", async () => {
    const calls: string[] = [];
    let isDown = false;
    using replica = await start({
      store: intercepted(store(), (method) => {
        calls.push(method);
        if (isDown) throw new Problem("unavailable", "The store is down.");
      }),
    });
    const { tenants } = replica;
    const tenant = newTenant();
    const lastActive = () => Date.parse(tenants.get(tenant.namespace).lastActiveAt);
    const goAway = async () => {
      await annotate(admin(), tenant.namespace, { [annotations.lastActiveAt]: daysAgo(1) });
      await eventually(() => expect(lastActive()).toBeLessThan(Date.parse(daysAgo(0.5))));
    };
    await Promise.all([tenants.ensure(tenant), tenants.ensure(tenant)]);
    await eventually(async () => {
      calls.length = 0;
      await tenants.ensure(tenant);
      expect(calls).toEqual([]);
    });
    expect(tenants.get(tenant.namespace)).toMatchObject({ ...tenant, suspended: false, quota: {} });
    expect(tenants.list()).toContainEqual(tenants.get(tenant.namespace));

    await goAway();
    await tenants.ensure(tenant);
    await eventually(() => expect(lastActive()).toBeGreaterThan(Date.parse(daysAgo(0.5))));

    await goAway();
    isDown = true;
    await tenants.ensure(tenant);
    expect(replica.warnings).toContain("Could not note a tenant's activity: The store is down.");
  });

  test("a suspension reaches every replica, and can be lifted", async () => {
    using one = await start();
    using other = await start();
    const tenant = newTenant();
    await one.tenants.ensure(tenant);
    await one.tenants.suspend(tenant.namespace);
    await eventually(() => expect(other.tenants.ensure(tenant)).rejects.toMatchObject({ code: "forbidden" }));
    await other.tenants.resume(tenant.namespace);
    await eventually(() => one.tenants.ensure(tenant));
    expect(one.tenants.get(tenant.namespace).suspended).toBe(false);
  });

  test("a tenant's own figures add up, scale the rest, and can be reset", async () => {
    using replica = await start();
    const { tenants } = replica;
    const namespace = await replica.signUp();
    await tenants.setQuota(namespace, { limitsMemory: "3Gi" });
    await tenants.setQuota(namespace, { functions: 40, pods: undefined });
    await eventually(() =>
      expect(tenants.quotaOf(namespace)).toEqual({ ...defaultQuota(40), limitsMemory: "3Gi" }),
    );
    await expect(tenants.setQuota(namespace, { limitsCpu: "lots" })).rejects.toThrow(
      "limitsCpu: must be a quantity",
    );
    await tenants.setQuota(namespace, "reset");
    await eventually(() => expect(tenants.quotaOf(namespace)).toEqual(defaultQuota(2)));
  });

  test("a namespace that is no tenant's cannot be changed or removed", async () => {
    using replica = await start();
    const { tenants } = replica;
    const { metadata } = await admin().create(Namespaces, { metadata: namespaceKey(newTenant().namespace) });
    for (const namespace of [metadata.name, newTenant().namespace]) {
      for (const method of ["suspend", "resume", "remove", "setQuota"])
        await expect(tenants[method](namespace, "reset")).rejects.toMatchObject({ code: "not_found" });
    }
  });

  test("removal waits for a deploy, turns the tenant away meanwhile, and deletes only what is its own", async () => {
    using replica = await start();
    const { tenants, lock } = replica;
    const tenant = newTenant();
    const { namespace } = tenant;
    await tenants.ensure(tenant);
    const neighbour = await replica.signUp();
    await admin().create(Functions, functionObject(neighbour, "hello"));
    await admin().create(Secrets, { metadata: { namespace, name: "password" } });
    await admin().create(
      Packages,
      packageObject(namespace, "new", { "sless.io/deploying": "true", "sless.io/function": "late" }),
    );

    let removal: Promise<void>;
    await lock.run(`${namespace}/late`, async () => {
      removal = tenants.remove(namespace);
      await eventually(() => expect(tenants.ensure(tenant)).rejects.toThrow("is being deleted"));
      await admin().create(Functions, functionObject(namespace, "late"));
    });
    await removal;
    for (const kind of [Functions, Packages, Secrets])
      expect((await admin().list(kind, { namespace })).items).toEqual([]);
    expect((await admin().list(Functions, { namespace: neighbour })).items).toHaveLength(1);
    expect(tenants.get(namespace)).toBeUndefined();

    await eventually(() => tenants.ensure(tenant), 90_000);
    await eventually(() => expect(tenants.get(namespace)).toMatchObject(tenant));
  });
}
