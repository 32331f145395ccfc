import { expect, test } from "bun:test";
import { z } from "zod";
import { validated } from "#support/validation.ts";
import { provisioningSettings, quotaDefaultsOf } from "#tenants/provisioning/settings.ts";
import { quotaWith } from "#tenants/quota.ts";

const read = (variables = {}) => validated(z.object(provisioningSettings), variables);

test("the default quota is the documented one", () => {
  expect(quotaDefaultsOf(20, read())).toEqual({
    functions: 20,
    packages: 280,
    pods: 72,
    requestsCpu: "7920m",
    requestsMemory: "6912Mi",
    limitsCpu: "75000m",
    limitsMemory: "41472Mi",
  });
});

test("a figure that the administrator set is kept, and scales with a tenant's functions", () => {
  const defaults = quotaDefaultsOf(20, read({ SLESS_QUOTA_PODS: "36", SLESS_CONTAINER_LIMITS_CPU: "1" }));
  expect(defaults).toMatchObject({ pods: 36, limitsCpu: "144000m" });
  expect(quotaWith(defaults, { functions: 40 })).toMatchObject({ functions: 40, pods: 66, packages: 560 });
});

test.each([
  ["SLESS_EGRESS_ALLOW", "10.0.0.1/33"],
  ["SLESS_QUOTA_PODS", "-1"],
  ["SLESS_QUOTA_LIMITS_MEMORY", "4 GB"],
  ["SLESS_CONTAINER_LIMITS_CPU", "0"],
  ["SLESS_REGISTRATION_TIMEOUT", "soon"],
])("a bad %s is named", (name, value) => {
  expect(() => read({ [name]: value })).toThrow(`${name}: must`);
});
