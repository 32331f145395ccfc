import { beforeAll, describe } from "bun:test";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { describeWith } from "#test/tools.ts";
import { Cluster } from "./cluster.ts";
import { leasesSuite } from "./leases.suite.ts";
import { namespaceListSuite } from "./namespace-list.suite.ts";
import { provisioningSuite } from "./provisioning.suite.ts";
import { reapersSuite } from "./reapers.suite.ts";
import { removalSuite } from "./removal.suite.ts";
import { tenantsSuite } from "./tenants.suite.ts";

describeWith(
  [...controlPlaneTools, "helm"],
  "tenants on Fission 1.22, under the server's own account",
  () => {
    const cluster = new Cluster(sharedControlPlane({ fission: "v1.22.0", controllerManager: true }));
    beforeAll(() => cluster.install(), 60_000);
    const setting = {
      admin: () => cluster.plane.store,
      store: () => cluster.serverStore,
      start: (options) => cluster.replica(options),
    };
    describe("leases", () => leasesSuite(setting));
    // Each pass repairs every tenant that there is, so these come while there are few.
    describe("reapers", () => reapersSuite(setting));
    describe("removal", () => removalSuite(setting));
    describe("records", () => tenantsSuite(setting));
    describe("provisioning", () => provisioningSuite(cluster));
    describe("registration", () => namespaceListSuite(cluster));
  },
);
