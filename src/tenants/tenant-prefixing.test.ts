import { expect, test } from "bun:test";
import fc from "fast-check";
import { TenantNames } from "#auth/tenant.ts";
import { isLabelKey } from "#support/names.ts";
import { tenantPrefixing, visibleLabel } from "./tenant-prefixing.ts";

test("a tenant's id is the start of the hash of its subject, and URLs take either prefix", () => {
  const names = new TenantNames("fission-");
  expect(names.tenantOf("livetest@test.local").namespace).toBe("fission-c3fce59430e41b0f");
  expect(names.namespaceMeantBy("sless-c3fce59430e41b0f")).toBe("fission-c3fce59430e41b0f");
  expect(names.namespaceMeantBy("kube-system")).toBeUndefined();
});

test("any path is stored under its tenant, and comes back as it was", () => {
  const paths = fc.oneof(fc.webPath(), fc.constant("/fn/n/again")).filter((path) => path.startsWith("/"));
  fc.assert(
    fc.property(paths, (path) => {
      const stored = tenantPrefixing.storedPath("n", path);
      expect([stored.startsWith("/fn/n/"), tenantPrefixing.visiblePath("n", stored)]).toEqual([true, path]);
    }),
  );
});

test("any label is stored as a valid one of the tenant's domain, and comes back as it was", () => {
  const keys = fc.stringMatching(/^([a-z]{1,8}(\.[a-z]{1,8}){0,3}\/)?[a-zA-Z]([\w.-]{0,9}[a-z])?$/);
  fc.assert(
    fc.property(keys, (key) => {
      const stored = tenantPrefixing.storedLabel(key);
      expect([isLabelKey(stored), stored.includes("tenant.sless.io/"), visibleLabel(stored)]).toEqual([
        true,
        true,
        key,
      ]);
    }),
  );
});
