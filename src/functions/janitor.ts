import { type FissionFunction, Packages } from "#backends/fission/objects/kinds.ts";
import type { Informer } from "#store/informer.ts";
import { expiryOf, isRemoving, isSimple, labels } from "#store/labels.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { DEPLOY_TIMEOUT_MS } from "./deploy-request.ts";
import type { FunctionService } from "./service.ts";

export interface JanitorOptions {
  deployer: FunctionService;
  functions: Informer<FissionFunction>;
  /** The provider makes the same objects with a kubeconfig, in namespaces that are not the platform's. */
  isOurs(namespace: string): boolean;
  signal: AbortSignal;
  log: Log;
}

/** Acts at once where the reapers would take minutes: on unfinished deploys and deletes, and as a TTL ends. */
export class Janitor {
  readonly #loop: ReconcileLoop;

  constructor(private readonly options: JanitorOptions) {
    const { functions, signal, log } = options;
    this.#loop = new ReconcileLoop(
      async (key) => {
        if (!options.isOurs(key.namespace)) return undefined;
        await this.tryRecover(key);
        const fn = functions.get(key);
        return fn && expires(fn) ? { againInMs: Math.max(expiryOf(fn) - Date.now(), 500) } : undefined;
      },
      { name: "janitor", concurrency: 4, signal, log },
    );
    functions.subscribe((key, { before, after }) => {
      if (after && expires(after) && (!before || expiryOf(before) !== expiryOf(after)))
        this.#loop.enqueue(key);
    });
  }

  /** Resolves once all is settled but the builds that go on. */
  async recoverAll(): Promise<void> {
    const { items } = await this.options.deployer.site.store.list(Packages, {
      labels: { [labels.deploying]: "true" },
    });
    for (const { metadata } of items) {
      this.#loop.enqueue({ namespace: metadata.namespace, name: metadata.labels?.[labels.function] ?? "" });
    }
    await this.#loop.idle();
  }

  async tryRecover(key: ObjectKey): Promise<void> {
    const { deployer, signal, log } = this.options;
    if (!(await deployer.tryRecover(key))) return;
    deployer
      .resume({ key, signal, timeoutMs: DEPLOY_TIMEOUT_MS, report() {} })
      .catch((err) => signal.aborted || log.info({ ...key, err }, "A resumed deploy failed"));
  }
}

/** One that a finalizer holds is the reapers': to wait for it here would keep the others waiting. */
function expires(fn: FissionFunction): boolean {
  if (fn.metadata.deletionTimestamp) return false;
  return isRemoving(fn) || (isSimple(fn) && Number.isFinite(expiryOf(fn)));
}
