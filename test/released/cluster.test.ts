import { expect, test } from "bun:test";
import { Namespaces, ResourceQuotas } from "#store/core-kinds.ts";
import { labels } from "#store/labels.ts";
import { ENFORCE_LABEL } from "#tenants/provisioning/pod-security.ts";
import { NetworkPolicies } from "#tenants/provisioning/policy-rules.ts";
import { controlPlaneTools } from "#test/control-plane.ts";
import { postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { ClusterSite } from "./cluster-site.ts";
import { upgradeSuite } from "./upgrade.suite.ts";

describeWith(
  ["git", "terraform", "helm", ...controlPlaneTools, ...postgresTools],
  "a cluster and a database of release 0.1.20",
  () => {
    const site = new ClusterSite();
    upgradeSuite(site);

    test("its tenants have today's Pod Security level, network policies and quota", async () => {
      const tenants = (await site.store.list(Namespaces)).items.filter(
        (it) => it.metadata.labels[labels.tenant],
      );
      expect(tenants.map(({ metadata }) => metadata.labels[ENFORCE_LABEL])).toEqual(["baseline", "baseline"]);
      for (const { metadata } of tenants) {
        const listed = async (kind) => (await site.store.list(kind, { namespace: metadata.name })).items;
        const policies = (await listed(NetworkPolicies)).map(({ metadata }) => metadata.name);
        expect(policies).toEqual(["deny-cross-tenant", "fission-fetchers"]);
        expect(await listed(ResourceQuotas)).toMatchObject([{ spec: { hard: { pods: "74" } } }]);
      }
    });
  },
);
