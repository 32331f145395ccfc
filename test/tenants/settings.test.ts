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
    pods: 74,
    requestsCpu: "8140m",
    requestsMemory: "7072Mi",
    limitsCpu: "77000m",
    limitsMemory: "42496Mi",
  });
});

test("a figure that the administrator set is kept, and scales with a tenant's functions", () => {
  const defaults = quotaDefaultsOf(20, read({ SLESS_QUOTA_PODS: "37", SLESS_CONTAINER_LIMITS_CPU: "1" }));
  expect(defaults).toMatchObject({ pods: 37, limitsCpu: "148000m" });
  expect(quotaWith(defaults, { functions: 40 })).toMatchObject({ functions: 40, pods: 67, packages: 560 });
});

test.each([
  ["SLESS_EGRESS_ALLOW", "10.0.0.1/33"],
  ["SLESS_CLUSTER_DNS", "kube-dns"],
  ["SLESS_POD_SECURITY", "strict"],
  ["SLESS_QUOTA_PODS", "-1"],
  ["SLESS_QUOTA_LIMITS_MEMORY", "4 GB"],
  ["SLESS_CONTAINER_LIMITS_CPU", "0"],
  ["SLESS_REGISTRATION_TIMEOUT", "soon"],
])("a bad %s is named", (name, value) => {
  expect(() => read({ [name]: value })).toThrow(`${name}: must`);
});
