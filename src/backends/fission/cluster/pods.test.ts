import { expect, test } from "bun:test";
import { Pods } from "#store/pods.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { awaitOldPodsOf } from "./pods.ts";

test("an always-on function is awaited until only its new pods are left", async () => {
  const store = new SqliteStore(":memory:");
  const key = (name: string) => ({ namespace: "n", name });
  for (const [name, hash, executorType = "newdeploy"] of [
    ["old", "a"],
    ["new-1", "b"],
    ["new-2", "b"],
    ["idle", "c", "poolmgr"],
  ]) {
    const labels = { functionName: "it", executorType, "pod-template-hash": hash };
    await store.create(Pods, { metadata: { ...key(name), labels }, spec: { containers: [] } });
  }
  await expect(awaitOldPodsOf(store, key("it"), AbortSignal.timeout(50))).rejects.toThrow();
  const waiting = awaitOldPodsOf(store, key("it"), AbortSignal.timeout(30_000));
  await store.delete(Pods, key("old"));
  await waiting;
});
