import { expect, test } from "bun:test";
import { SqliteStore } from "#store/sqlite/store.ts";
import { eventually } from "#test/eventually.ts";
import { awaitBuild, createPackage } from "./builds.ts";
import { Packages } from "./objects/kinds.ts";

/** As Fission v1.22.0 wrote it. */
const NOT_UP =
  'error fetching source package: Post "http://node-775.default:8000/fetch": dial tcp 10.96.20.129:8000: connect: connection refused';

/** Ends each build that is asked for with the next of these logs. An empty one is a success. */
async function buildEndingIn(...logs: string[]) {
  const store = new SqliteStore(":memory:");
  const metadata = { namespace: "n", name: "p" };
  const source = { type: "literal", literal: "AA==" };
  const pkg = await createPackage(store, { metadata, spec: { environment: metadata, source } });
  const outcome = awaitBuild(store, pkg, new AbortController().signal).then(
    () => "built",
    (error) => error.message,
  );
  for (const buildlog of logs) {
    await eventually(async () => {
      const current = await store.get(Packages, metadata);
      expect(current.status.buildstatus).toBe("pending");
      const status = { buildstatus: buildlog ? "failed" : "succeeded", buildlog };
      await store.updateStatus(Packages, { ...current, status });
    });
  }
  return outcome;
}

test("a build that Fission began before its builder was up is started again", async () => {
  expect(await buildEndingIn(NOT_UP, "")).toBe("built");
});

test("a builder that never comes up is reported", async () => {
  expect(await buildEndingIn(NOT_UP, NOT_UP, NOT_UP, NOT_UP)).toContain("connection refused");
});

test("a build that ran and failed is not repeated", async () => {
  expect(await buildEndingIn(`npm error\n${NOT_UP}`)).toContain("npm error");
});
