import { expect, test } from "bun:test";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { Events, Pods } from "#store/pods.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { crashExplainer, diagnostician } from "./diagnosis.ts";

test("a pod that the quota refuses is found under the name that Fission gives its pool", async () => {
  const store = new SqliteStore(":memory:");
  const key = { namespace: "fission-ba112fb12ae7bb93", name: "web" };
  await store.create(Functions, {
    metadata: key,
    spec: { environment: { name: "sless-nodejs-256-490e2f" }, package: {} },
  });
  await store.create(Events, {
    metadata: key,
    reason: "FailedCreate",
    message: 'pods "a" is forbidden: exceeded quota: user-quota',
    lastTimestamp: new Date().toISOString(),
    involvedObject: { name: "poolmgr-sless-nodejs-256-4-fission-ba112fb12a-16772-c7bdf874" },
  });
  expect(await diagnostician(store)(key)).toContain("exceeded quota");
});

test.each([
  [{ reason: "OOMKilled", exitCode: 137 }, "ran out of memory"],
  [{ reason: "Error", exitCode: 3 }, "ended with code 3"],
])(
  "a crash is explained once the kubelet reports %j, and not by an earlier one",
  async (terminated, cause) => {
    const store = new SqliteStore(":memory:");
    const podThatEnded = (name: string, terminated: object) =>
      store.create(Pods, {
        metadata: { namespace: "n", name, labels: { functionName: "web" } },
        status: { containerStatuses: [{ lastState: { terminated } }] },
      });
    await podThatEnded("earlier", { exitCode: 9, finishedAt: "2020-01-01T00:00:00Z" });
    const explaining = crashExplainer(store)({ namespace: "n", name: "web" });
    await podThatEnded("later", { ...terminated, finishedAt: new Date().toISOString() });
    expect(await explaining).toContain(cause);
  },
);
