// Removes what a tenant has outside its namespace and no version names: images, code and builds.

import type { Uploads } from "#functions/uploads/uploads.ts";
import { Deployments } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import { Pods } from "#store/pods.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import type { Cluster } from "./cluster.ts";
import { hostOf, parseReference, repositoryIn } from "./image-names.ts";
import { Inventory } from "./inventory.ts";
import { inRole, Jobs, notes, TENANT } from "./kinds.ts";
import { IMAGE_TAG } from "./recipe.ts";
import type { Registry } from "./registry.ts";
import type { PodsSettings } from "./settings.ts";
import { codeFolderOf, listVersions, type PodsVersion } from "./version-config-map.ts";

export interface SweeperOptions {
  cluster: Cluster;
  registry: Registry;
  uploads: Uploads;
  lock: Lock;
  settings: PodsSettings;
  log: Log;
}

/** One sweep of a tenant. It knows since when each thing has been unused, by this process's clock. */
class Pass {
  readonly unusedSince = new Map<string, number>();
  /** Until more can be removed, if anything is waiting. */
  waitMs: number | undefined;

  constructor(
    private readonly graceMs: number,
    private readonly previous: Map<string, number> | undefined,
  ) {}

  /** Notes that the thing is unused, and says whether it has been so for long enough. */
  isDue(subject: string): boolean {
    const since = this.unusedSince.getOrInsert(subject, this.previous?.get(subject) ?? performance.now());
    const leftMs = since + this.graceMs - performance.now();
    if (leftMs > 0) this.repeatIn(leftMs);
    return leftMs <= 0;
  }

  repeatIn(waitMs = this.graceMs): void {
    this.waitMs = Math.min(waitMs, this.waitMs ?? waitMs);
  }
}

export class Sweeper {
  readonly #inventory: Inventory;
  readonly #unused = new Map<string, Pass["unusedSince"]>();
  #hasWarned = false;

  constructor(private readonly options: SweeperOptions) {
    this.#inventory = new Inventory(options.cluster.store, options.settings.buildNamespace);
  }

  /**
   * Resolves to the time until more can be removed, if anything is waiting. The wait lets a restore finish, since that
   * brings a namespace back before its versions.
   */
  async sweep(namespace: string): Promise<number | undefined> {
    const { cluster, settings } = this.options;
    const pass = new Pass(settings.sweepAfterMs, this.#unused.get(namespace));
    if (await cluster.hasTenant(namespace)) await this.#sweepTenant(namespace, pass);
    else await this.#sweepAfterTenant(namespace, pass);
    if (pass.unusedSince.size > 0) this.#unused.set(namespace, pass.unusedSince);
    else this.#unused.delete(namespace);
    return pass.waitMs;
  }

  async #sweepTenant(namespace: string, pass: Pass): Promise<void> {
    const { cluster, registry, settings } = this.options;
    // A version is stored before its build and its entry, so it is listed after them.
    const builds = {
      namespace: settings.buildNamespace,
      labels: { ...inRole("build"), [TENANT]: namespace },
    };
    const { items: jobs } = await cluster.store.list(Jobs, builds);
    const inventory = await this.#inventory.read(namespace);
    const versions = await listVersions(cluster.store, namespace);

    for (const { metadata } of jobs) {
      const [name, id] = [metadata.labels?.[labels.function], metadata.annotations?.[notes.release]];
      if (!versions.some((version) => version.key.name === name && version.id === id))
        await cluster.store.delete(Jobs, metadata, { uid: metadata.uid });
    }
    const listed = inventory?.data ?? {};
    for (const name of Object.keys(listed))
      if (!versions.some(({ key }) => key.name === name) && pass.isDue(`code of ${name}`))
        await this.#removeCode({ namespace, name });

    const tags = await registry.tagsOf(repositoryIn(settings.registry, namespace));
    // Release 0.1.20 kept no inventory, and a restore brings none.
    const unlisted = versions.filter(({ key }) => !Object.hasOwn(listed, key.name));
    if (unlisted.length > 0 || (!inventory && tags.length > 0))
      await this.#inventory.add(namespace, Object.fromEntries(unlisted.map(({ key, id }) => [key.name, id])));
    const named = namesOf(versions.flatMap(imagesOf));
    const unused = tags.filter((tag) => IMAGE_TAG.test(tag) && !named.has(tag) && pass.isDue(tag));
    await this.#removeImages(namespace, unused, named, pass);
  }

  async #sweepAfterTenant(namespace: string, pass: Pass): Promise<void> {
    const { cluster, registry, uploads, settings, lock } = this.options;
    const inventory = await this.#inventory.read(namespace);
    if (!inventory || !pass.isDue("tenant")) return;
    // The same person may sign up again, and then has the same namespace.
    await lock.run(namespace, async () => {
      if (!(await cluster.hasTenant(namespace))) await uploads.deleteAll(`${namespace}/`);
    });
    const tags = await registry.tagsOf(repositoryIn(settings.registry, namespace));
    const own = tags.filter((tag) => IMAGE_TAG.test(tag));
    if (await this.#removeImages(namespace, own, new Set(), pass)) await this.#inventory.remove(inventory);
  }

  async #removeCode(fn: ObjectKey): Promise<void> {
    const { cluster, uploads, lock } = this.options;
    await lock.tryRun(formatKey(fn), async () => {
      if ((await listVersions(cluster.store, fn.namespace, fn)).length > 0) return;
      await uploads.deleteAll(codeFolderOf(fn));
      await this.#inventory.removeFunction(fn);
    });
  }

  /**
   * A version is stored under the namespace's lock, and its build then looks for its image again. So either it is
   * seen here, or it finds the image gone and builds it. Resolves to false if the registry refuses.
   */
  async #removeImages(namespace: string, tags: string[], named: Set<string>, pass: Pass): Promise<boolean> {
    const { registry, settings, lock } = this.options;
    for (const tag of tags) {
      const image = await registry.pin(`${repositoryIn(settings.registry, namespace)}:${tag}`);
      // A version of release 0.1.20 has only a digest.
      if (!image || named.has(parseReference(image).version)) continue;
      const status = await lock.run(namespace, async () => {
        const used = await this.#namesInUse(namespace);
        if (!used.has(tag) && !used.has(parseReference(image).version)) return registry.remove(image);
        // Nothing tells when a pod has ended.
        pass.repeatIn();
        return undefined;
      });
      if (status) return this.#warnOnce(status);
    }
    return true;
  }

  /** Those of the versions, and of what runs or is about to. */
  async #namesInUse(namespace: string): Promise<Set<string>> {
    const { cluster } = this.options;
    if (!(await cluster.hasTenant(namespace))) return new Set();
    const selection = { namespace, labels: { [labels.madeBy]: PLATFORM } };
    const [versions, deployments, pods] = await Promise.all([
      listVersions(cluster.store, namespace),
      cluster.store.list(Deployments, selection),
      cluster.store.list(Pods, selection),
    ]);
    const running = pods.items.filter(({ status }) => !/Succeeded|Failed/.test(status?.phase ?? ""));
    const containers = [...deployments.items.map(({ spec }) => spec.template), ...running].flatMap(
      ({ spec }): { image?: string }[] => spec.containers,
    );
    return namesOf([...versions.flatMap(imagesOf), ...containers.map(({ image }) => image)]);
  }

  #warnOnce(status: number): false {
    const { log, settings } = this.options;
    if (!this.#hasWarned)
      log.warn(
        { registry: hostOf(settings.registry), status },
        "The registry refuses to delete images, so unused ones stay. Enable deletion, and allow it for the push login",
      );
    this.#hasWarned = true;
    return false;
  }
}

function imagesOf({ image, recipe, nextRecipe }: PodsVersion): (string | undefined)[] {
  return [image, ...[recipe, nextRecipe].flatMap((it) => [it?.tag, it?.cacheTag])];
}

/** Their tags and digests. */
function namesOf(images: (string | undefined)[]): Set<string> {
  return new Set(images.flatMap((image) => (image ? parseReference(image).version : [])));
}
