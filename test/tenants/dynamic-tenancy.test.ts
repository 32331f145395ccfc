import { beforeAll, describe, expect, test } from "bun:test";
import { FissionTenants } from "#backends/fission/cluster/installation.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { Secrets } from "#store/core-kinds.ts";
import { retryOnConflict } from "#store/writes.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { Cluster } from "./cluster.ts";
import { networkSuite } from "./network.suite.ts";
import { functionObject } from "./objects.ts";
import { podSecuritySuite } from "./pod-security.suite.ts";
import { namespaceKey, newTenant } from "./replica.ts";

describeWith(
  [...controlPlaneTools, "helm"],
  "tenants on Fission 1.27, under the server's own account",
  () => {
    const plane = sharedControlPlane({
      fission: "v1.27.0",
      controllerManager: true,
      podSecurity: "restricted",
    });
    const cluster = new Cluster(plane);
    beforeAll(async () => {
      await cluster.serveFissionTenants();
      await cluster.install();
      const metadata = { namespace: "fission", name: "fission-internal-auth" };
      await plane.store.create(Secrets, { metadata, data: { secret: btoa("master") } });
    }, 60_000);

    const installFission = (mode: string) =>
      cluster.installFission({
        executor: { FISSION_RESOURCE_NAMESPACES: "default", FISSION_TENANCY_MODE: mode },
      });
    const fissionTenant = (namespace: string) => plane.store.get(FissionTenants, namespaceKey(namespace));

    /** Plays the tenant controller. */
    async function report(namespace: string, status: string, message: string) {
      await eventually(async () =>
        expect(await fissionTenant(namespace)).toMatchObject({ spec: { namespace } }),
      );
      const ready = {
        type: "Ready",
        status,
        message,
        reason: "Test",
        lastTransitionTime: "2026-01-01T00:00:00Z",
      };
      await retryOnConflict(async () =>
        plane.store.updateStatus(FissionTenants, {
          ...(await fissionTenant(namespace)),
          status: { conditions: [ready] },
        }),
      );
    }

    test("a FissionTenant is awaited, nothing restarts, the master key stays home, and removal takes it back", async () => {
      await using _fission = await installFission("dynamic");
      const { spec } = await cluster.component("executor");
      using hasty = await cluster.replica({ variables: { SLESS_REGISTRATION_TIMEOUT: "50ms" } });
      using one = await cluster.replica();
      using other = await cluster.replica();
      const tenant = newTenant();
      const { namespace } = tenant;
      await expect(hasty.tenants.ensure(tenant)).rejects.toThrow("its tenant controller does not answer");
      await report(namespace, "False", "no keys yet");
      await expect(hasty.tenants.ensure(tenant)).rejects.toThrow("no keys yet");

      await Promise.all([
        one.tenants.ensure(tenant),
        other.tenants.ensure(tenant),
        report(namespace, "True", ""),
      ]);
      expect((await cluster.component("executor")).spec).toEqual(spec);
      expect((await plane.store.list(Secrets, { namespace })).items).toEqual([]);

      const fn = functionObject(namespace, "hello");
      await plane.store.create(Functions, {
        ...fn,
        metadata: { ...fn.metadata, finalizers: ["fission.io/function-cleanup"] },
      });
      await one.tenants.remove(namespace);
      expect(await fissionTenant(namespace)).toBeUndefined();
      expect(await plane.store.get(Functions, fn.metadata)).toBeUndefined();
    });

    test("with cluster tenancy there is nothing to register", async () => {
      await using _fission = await installFission("cluster");
      const { spec } = await cluster.component("executor");
      using replica = await cluster.replica();
      const namespace = await replica.signUp();
      expect(await fissionTenant(namespace)).toBeUndefined();
      expect((await cluster.component("executor")).spec).toEqual(spec);
      expect((await plane.store.list(Secrets, { namespace })).items).toEqual([]);
    });

    test("the server cannot hand Fission a namespace that is no tenant's", async () => {
      const stranger = { metadata: namespaceKey(newTenant().namespace), spec: { namespace: "kube-system" } };
      await expect(cluster.serverStore.create(FissionTenants, stranger)).rejects.toThrow(
        "tenants' namespaces only",
      );
    });

    describe("on clusters of other kinds", () => {
      beforeAll(() => installFission("cluster"));
      podSecuritySuite(cluster);
      networkSuite(cluster);
    });
  },
);
