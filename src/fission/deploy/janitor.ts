import { expiryOf, labels } from "#fission/marks.ts";
import { type FissionFunction, Packages } from "#fission/objects/kinds.ts";
import type { Mirror } from "#objects/mirror.ts";
import { ReconcileLoop } from "#objects/reconcile-loop.ts";
import type { ObjectStore } from "#objects/store.ts";
import type { Log } from "#support/log.ts";
import { type Deployer, isSimple } from "./deployer.ts";

export interface JanitorOptions {
  store: ObjectStore;
  deployer: Deployer;
  functions: Mirror<FissionFunction>;
  signal: AbortSignal;
  log: Log;
}

/** Settles the deploys that an earlier process left unfinished, and removes functions as their TTL ends. */
export async function startJanitor({
  store,
  deployer,
  functions,
  signal,
  log,
}: JanitorOptions): Promise<ReconcileLoop> {
  const loop = new ReconcileLoop(
    async (key) => {
      await deployer.recover(key);
      const fn = functions.get(key);
      return fn && expires(fn) ? { againInMs: Math.max(expiryOf(fn) - Date.now(), 100) } : undefined;
    },
    { name: "janitor", concurrency: 4, signal, log },
  );
  functions.subscribe((key, { before, after }) => {
    if (after && expires(after) && (!before || expiryOf(before) !== expiryOf(after))) loop.enqueue(key);
  });

  const unfinished = await store.list(Packages, { labels: { [labels.deploying]: "true" } });
  for (const { metadata } of unfinished.items) {
    loop.enqueue({ namespace: metadata.namespace, name: metadata.labels?.[labels.function] ?? "" });
  }
  return loop;
}

function expires(fn: FissionFunction): boolean {
  return isSimple(fn) && Number.isFinite(expiryOf(fn));
}
