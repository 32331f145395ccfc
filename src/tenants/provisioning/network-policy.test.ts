import { expect, test } from "bun:test";
import { z } from "zod";
import { tenantPolicies } from "./network-policy.ts";
import { provisioningSettings } from "./settings.ts";

test("an entry of SLESS_EGRESS_ALLOW that has a port opens only that port", () => {
  const settings = z.object(provisioningSettings).parse({ SLESS_EGRESS_ALLOW: "10.0.5.7:5432, fd00::7" });
  const network = { dns: { rules: [] } };
  const [policy] = tenantPolicies("acme", { settings, network, hasFission: false }).standard;
  const [everyPort, onePort] = policy.spec.egress;
  expect(everyPort?.to).toContainEqual({ ipBlock: { cidr: "fd00::7/128" } });
  expect(JSON.stringify(everyPort)).not.toContain("10.0.5.7");
  expect(onePort).toEqual({
    to: [{ ipBlock: { cidr: "10.0.5.7/32" } }],
    ports: [
      { protocol: "TCP", port: 5432 },
      { protocol: "UDP", port: 5432 },
    ],
  });
});
