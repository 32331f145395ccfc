import type { FunctionSource } from "#invocation/function-index.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey } from "#store/store.ts";
import { mapInBatches } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { DEPLOY_TIMEOUT_MS } from "./deploy-request.ts";
import type { FunctionService } from "./service.ts";

export interface JanitorOptions extends Background {
  functions: FunctionService;
  index: FunctionSource;
  /** The provider makes the same objects with a kubeconfig, in namespaces that are not the platform's. */
  isOurs(namespace: string): boolean;
}

/** Acts at once where the reapers would take minutes: on unfinished deploys and deletes, and when a TTL ends. */
export class Janitor {
  readonly #loop: ReconcileLoop;

  constructor(private readonly options: JanitorOptions) {
    const { index, signal, log } = options;
    this.#loop = new ReconcileLoop(
      async (key) => {
        if (!options.isOurs(key.namespace)) return undefined;
        if ((index.get(key)?.removeAt ?? 0) <= Date.now()) await this.tryRecover(key);
        const removeAt = index.get(key)?.removeAt;
        return removeAt === undefined ? undefined : { againInMs: Math.max(removeAt - Date.now(), 500) };
      },
      { name: "janitor", concurrency: 4, signal, log },
    );
    index.onChange((key) => index.get(key)?.removeAt === undefined || this.#loop.enqueue(key));
  }

  /** Resolves once everything is settled but the builds that go on. */
  async recoverAll(namespaces: string[]): Promise<void> {
    const { log } = this.options;
    await mapInBatches(await this.findUnsettled(namespaces), 4, (key) =>
      this.tryRecover(key).catch((err) => log.warn({ err, ...key }, "Could not recover a function")),
    );
    await this.#loop.idle();
  }

  findUnsettled(namespaces: string[]): Promise<ObjectKey[]> {
    return this.options.functions.findUnsettled(namespaces);
  }

  async tryRecover(key: ObjectKey): Promise<void> {
    const { functions, signal, log } = this.options;
    if (!(await functions.tryRecover(key))) return;
    functions
      .resume({ key, signal, timeoutMs: DEPLOY_TIMEOUT_MS, report() {} })
      .catch((err) => signal.aborted || log.info({ ...key, err }, "A resumed deploy failed"));
  }
}
