// The reconciler with the real service, on objects in memory, so that a test decides what happens between two reads.

import { expect, test } from "bun:test";
import { FissionBackend } from "#backends/fission/backend.ts";
import { noPrefixing } from "#backends/fission/tenant-prefixing.ts";
import { SlessFunctions } from "#controller/objects.ts";
import { FunctionService } from "#functions/service.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { KeyedLock } from "#support/async.ts";
import { bundleOfTree } from "#test/server.ts";
import { WorkloadReconciler } from "./workload.ts";

const key = { namespace: "n", name: "f" };
const { signal } = new AbortController();

async function readyFunction() {
  const [store, lock] = [new SqliteStore(":memory:"), new KeyedLock()];
  const backend = Object.assign(new FissionBackend({ store, lock, prefixing: noPrefixing }), {
    canLoad: async () => true,
    load: async () => ({}),
    async awaitActive() {},
  });
  const functions = new FunctionService({ store, lock, backends: [backend] });
  const code = bundleOfTree({ "index.js": "module.exports = () => 1;" });
  const codeAndSecrets = { code: async () => code, secrets: async () => ({}), async discardUpload() {} };
  const events = [];
  const record = (_kind, _object, { reason }) => events.push(reason);
  const reconciler = new WorkloadReconciler({ store, functions, codeAndSecrets, record }, SlessFunctions);
  const reconcile = async () => reconciler.apply(await store.get(SlessFunctions, key), signal);
  await store.create(SlessFunctions, {
    metadata: key,
    spec: {
      runtime: "nodejs",
      replicas: 1,
      timeoutSec: 30,
      buildTimeoutSec: 9,
      archive: { hash: code.hash },
    },
  });
  await reconcile();
  const editElsewhere = () =>
    functions.amend({ key, signal, timeoutMs: 9000, report() {} }, async ({ settings }) => ({
      settings: { ...settings, timeoutSec: 9 },
    }));
  return { functions, reconcile, editElsewhere, events };
}

test.each([
  ["just after it", (stored) => stored],
  ["during it", (stored) => ({ ...stored, live: { ...stored.live, isIntact: false } })],
])(
  "the operator's read of a function does not undo another door's change that lands %s",
  async (_, asRead) => {
    const { functions, reconcile, editElsewhere, events } = await readyFunction();
    const { read } = functions;
    functions.read = async () => {
      functions.read = read;
      const stored = await functions.read(key);
      await editElsewhere();
      return asRead(stored);
    };
    await reconcile();
    expect(await functions.describe(key)).toMatchObject({ timeoutSec: 9 });
    expect(events).toEqual(["Building", "Ready"]);
  },
);
