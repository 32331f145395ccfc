// The leader's passes over each tenant: owners, images that must be built again, and what is no longer used.

import type { StoredFunction } from "#functions/backend.ts";
import type { Declarer } from "#functions/declarations.ts";
import { keptVersions, serves, type Version } from "#functions/version.ts";
import { type ConfigMap, ConfigMaps, type Deployment } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { annotations } from "#store/labels.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { isProblem } from "#support/problem.ts";
import { functionRecordIn } from "./deployment.ts";
import { inventoryKeyOf } from "./inventory.ts";
import { inRole, TENANT } from "./kinds.ts";
import { providePullLogin } from "./logins.ts";
import { assignOwners, isFirstDeploy } from "./owners.ts";
import type { Rebuilds } from "./rebuilds.ts";
import { Sweeper, type SweeperOptions } from "./sweeper.ts";
import { findVersion } from "./version-config-map.ts";

export interface UpkeepOptions extends SweeperOptions, Background {
  rebuilds: Rebuilds;
  tenants: { list(): { namespace: string }[]; onChange(listener: (namespace: string) => void): void };
  declarersIn(namespace: string): Declarer[];
}

const RESYNC_MS = 3_600_000;

/** The changes of one deploy, or of one Terraform run, share a pass. */
const GATHER_MS = 3000;

/** A pod that has not started by then may lack its image. */
const USUAL_START_MS = 5000;

export class Upkeep {
  readonly #sweeper: Sweeper;
  readonly #tenants: ReconcileLoop;
  /** Both are keyed by a version's ConfigMap. One that only a rollback needs must not hold up another tenant's live one. */
  readonly #serving: ReconcileLoop;
  readonly #kept: ReconcileLoop;
  readonly #timers = new Set<string>();
  /** By tenant, and by version and image: when that was last looked for. */
  readonly #checkedAt = new Map<string, Map<string, number>>();

  private constructor(
    private readonly options: UpkeepOptions,
    private readonly inventories: Informer<ConfigMap>,
  ) {
    const { signal, log, settings } = options;
    const loop = (name: string, concurrency: number, reconcile: Reconcile): ReconcileLoop =>
      new ReconcileLoop(reconcile, { name, concurrency, isShared: true, signal, log });
    this.#sweeper = new Sweeper(options);
    this.#tenants = loop("upkeep", 4, ({ namespace }) => this.#visit(namespace));
    this.#serving = loop("live images", 4 * settings.buildsAtOnce, (key) => this.#mend(key));
    this.#kept = loop("kept images", 1, (key) => this.#mend(key));
  }

  static async start(options: UpkeepOptions, deployments: Informer<Deployment>): Promise<Upkeep> {
    const { cluster, settings, tenants, signal, log } = options;
    const selection = { namespace: settings.buildNamespace, labels: inRole("inventory") };
    const inventories = await Informer.start(cluster.store, ConfigMaps, { ...selection, signal, log });
    const upkeep = new Upkeep(options, inventories);
    inventories.subscribe(
      (_, { after }) => after && upkeep.#visitSoon(after.metadata.labels?.[TENANT] ?? ""),
    );
    deployments.subscribe((key, { before, after }) => {
      if (stateOf(before) !== stateOf(after)) upkeep.#visitSoon(key.namespace);
      if (isStarting(after))
        upkeep.#later(formatKey(key), USUAL_START_MS, () => upkeep.#mendIfStuck(deployments.get(key)));
    });
    // A tenant of release 0.1.20 may have images and nothing else.
    for (const { namespace } of tenants.list()) upkeep.#visitSoon(namespace);
    tenants.onChange((namespace) => upkeep.#hasInventory(namespace) && upkeep.#visitSoon(namespace));
    return upkeep;
  }

  async idle(): Promise<void> {
    await Promise.all([this.#tenants, this.#serving, this.#kept].map((loop) => loop.idle()));
  }

  #hasInventory(namespace: string): boolean {
    return (
      this.inventories.get(inventoryKeyOf(this.options.settings.buildNamespace, namespace)) !== undefined
    );
  }

  #visitSoon(namespace: string): void {
    this.#later(namespace, GATHER_MS, () => this.#tenants.enqueue({ namespace, name: "" }));
  }

  #later(id: string, delayMs: number, work: () => void): void {
    if (this.#timers.has(id) || this.options.signal.aborted) return;
    this.#timers.add(id);
    setTimeout(() => this.#timers.delete(id) && work(), delayMs).unref();
  }

  async #visit(namespace: string): ReturnType<Reconcile> {
    const { cluster, declarersIn, settings } = this.options;
    const isThere = await cluster.hasTenant(namespace);
    const functions = isThere ? await assignOwners(cluster.store, namespace, declarersIn) : [];
    // The login changes only with a restart, after which it must reach the namespaces that deploy nothing.
    if (functions.length > 0) await providePullLogin(cluster.store, namespace, settings);
    this.#checkImages(namespace, functions);
    const waitMs = await this.#sweeper.sweep(namespace);
    if (functions.some(isFirstDeploy)) return { againInMs: GATHER_MS };
    if (waitMs === undefined && !this.#hasInventory(namespace)) return undefined;
    return { againInMs: Math.min(waitMs ?? RESYNC_MS, RESYNC_MS) };
  }

  #checkImages(namespace: string, functions: StoredFunction[]): void {
    const [before, checked] = [this.#checkedAt.get(namespace), new Map<string, number>()];
    const check = (version: Version, loop: ReconcileLoop): void => {
      const id = `${version.name} ${version.image}`;
      const last = before?.get(id) ?? Number.NEGATIVE_INFINITY;
      const isDue = last + RESYNC_MS <= performance.now();
      checked.set(id, isDue ? performance.now() : last);
      if (isDue) loop.enqueue({ namespace, name: version.name });
    };
    for (const stored of functions)
      for (const version of keptVersions(stored))
        check(version, serves(stored.live, version) ? this.#serving : this.#kept);
    if (checked.size > 0) this.#checkedAt.set(namespace, checked);
    else this.#checkedAt.delete(namespace);
  }

  #mendIfStuck(deployment: Deployment | undefined): void {
    const name = deployment && isStarting(deployment) && functionRecordIn(deployment)?.version;
    if (name) this.#serving.enqueue({ ...deployment.metadata, name });
  }

  async #mend(key: ObjectKey): Promise<undefined> {
    const { cluster, rebuilds, signal, log } = this.options;
    if (!(await cluster.hasTenant(key.namespace))) return;
    const version = await findVersion(cluster.store, key);
    if (version?.state !== "deployed") return;
    await rebuilds.mend(version, signal).catch((err) => {
      // What another try would not change waits for the next resync. A base image may be published at any moment.
      const lasts = isProblem(err, "build_failed", "load_failed", "timeout", "invalid", "not_found");
      if (!lasts || err.messages[0]?.code === "no_base_image") throw err;
      log.warn({ err, ...version.key, version: version.number }, "Could not build a version's image again");
    });
  }
}

/** Calls and the autoscaler change a Deployment all the time, and those changes are left out. */
function stateOf(deployment: Deployment | undefined): string {
  const { uid, annotations: marks } = deployment?.metadata ?? {};
  const image = deployment?.spec.template.spec.containers[0]?.image;
  return [uid, marks?.[annotations.settings], marks?.[annotations.serving], image].join();
}

function isStarting(deployment: Deployment | undefined): boolean {
  return (deployment?.spec.replicas ?? 0) > (deployment?.status?.availableReplicas ?? 0);
}
