import { expect, test } from "bun:test";
import { Pods } from "#store/pods.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { InternalRouter } from "./internal-router.ts";
import { RestartedPods } from "./restarted-pods.ts";

const hook = { lifecycle: { postStart: {} } };

test("a server error removes the function's pods that a crash has left useless, before it is answered", async () => {
  const store = new SqliteStore(":memory:");
  for (const [name, executorType, restarted, container, functionName = "it"] of [
    ["pooled", "poolmgr", "runtime", hook],
    ["always-on", "newdeploy", "runtime", {}],
    ["kept-with-hook", "newdeploy", "runtime", hook],
    ["kept-with-launcher", "newdeploy", "runtime", { command: ["sh"] }],
    ["kept-running", "poolmgr", "fetcher", {}],
    ["kept-of-another", "poolmgr", "runtime", {}, "other"],
  ]) {
    await store.create(Pods, {
      metadata: { namespace: "n", name, labels: { functionName, executorType } },
      spec: { containers: [{ name: "runtime", ...container }, { name: "fetcher" }] },
      status: { containerStatuses: [{ name: restarted, restartCount: 1 }] },
    });
  }
  const stopping = new AbortController();
  const pods = new RestartedPods({ store, signal: stopping.signal, log: console });
  using stock = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response("Generic container: no requests supported", { status: 500 }),
  });
  const router = new InternalRouter({ publicUrl: stock.url.origin, onFailure: (fn) => pods.noteFailure(fn) });

  await router.call({ namespace: "n", name: "it" }, { method: "GET", path: "/", headers: new Headers() });
  stopping.abort();

  expect((await store.list(Pods)).items.map(({ metadata }) => metadata.name)).toEqual([
    "kept-of-another",
    "kept-running",
    "kept-with-hook",
    "kept-with-launcher",
  ]);
});
