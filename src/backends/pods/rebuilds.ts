// A kept version is built again from its code if its image is missing, cannot be decrypted, or is open to other tenants.

import type { Bundle } from "#bundle/index.ts";
import { DEPLOY_TIMEOUT_MS } from "#functions/deploy-request.ts";
import type { Version } from "#functions/version.ts";
import { readSecrets, type VersionSecrets } from "#functions/version-secrets.ts";
import { formatKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import type { Builds, BuildsOptions } from "./builds.ts";
import { loadCandidate } from "./candidate.ts";
import { replaceImage } from "./deployment.ts";
import { findImageKey } from "./image-key.ts";
import { providePullLogin } from "./logins.ts";
import type { Recipes } from "./recipe.ts";
import { type PodsVersion, readVersion, updateRecord } from "./version-config-map.ts";

/** Only the images of release 0.1.20 can be `exposed`, since they are not encrypted. */
export type ImageFlaw = "missing" | "key lost" | "exposed";

export interface RebuildsOptions extends BuildsOptions {
  builds: Builds;
  recipes: Recipes;
  readCode(version: Version): Promise<Bundle>;
  /** Fission's pods may read the login that pulls every tenant's images. */
  hasFission: boolean;
}

interface Rebuilt {
  version: PodsVersion;
  secrets: VersionSecrets;
}

export class Rebuilds {
  constructor(private readonly options: RebuildsOptions) {}

  async flawOf({ key, image, recipe }: PodsVersion): Promise<ImageFlaw | undefined> {
    const { cluster, registry, hasFission } = this.options;
    if (!image) return undefined;
    if (!(await registry.pin(image))) return "missing";
    if (recipe?.keyId)
      return recipe.keyId === (await findImageKey(cluster.store, key.namespace))?.id ? undefined : "key lost";
    return hasFission || (await registry.isPublic(image)) ? "exposed" : undefined;
  }

  /** The version, with an image that can run. The function's lock must be held. */
  async runnable(version: PodsVersion, signal: AbortSignal): Promise<PodsVersion> {
    // Nodes may have the image, so a registry that is away must not stop a rollback.
    const flaw = version.state === "deployed" && (await this.flawOf(version).catch(ignoring("unavailable")));
    if (!flaw || flaw === "exposed") return version;
    return this.#switchTo(await this.#build(version, flaw, signal), signal);
  }

  /** It takes the function's lock only once the image is built, so that its owner's changes need not wait. */
  async mend(version: PodsVersion, signal: AbortSignal): Promise<void> {
    const { cluster, lock } = this.options;
    const flaw = await this.flawOf(version);
    if (!flaw) return;
    const rebuilt = await this.#build(version, flaw, signal);
    await lock.run(formatKey(version.key), async () => {
      const { image } = await readVersion(cluster.store, version);
      if (image === version.image) await this.#switchTo(rebuilt, signal);
    });
  }

  /** The base image is today's, since the one that it had may be gone too. */
  async #build(version: PodsVersion, flaw: ImageFlaw, signal: AbortSignal): Promise<Rebuilt> {
    const { cluster, builds, recipes, lock, log } = this.options;
    const { store } = cluster;
    const secrets = await readSecrets(store, version);
    if (!secrets) throw new Problem("invalid", coded("secrets_gone"));
    log.info({ ...version.key, version: version.number, flaw }, "Building a version's image again");
    const code = await this.options.readCode(version);
    const recipe = await recipes.recipeOf({ ...version, code, entrypoint: secrets.adapter.entrypoint });
    // From here on the sweeper leaves the new image alone.
    await lock.run(version.key.namespace, () => updateRecord(store, version, { nextRecipe: recipe }));
    const image = await builds.imageOf(
      {
        ...{ version, recipe, variables: secrets.buildEnv, timeoutSec: DEPLOY_TIMEOUT_MS / 1000 },
        readCode: async () => code,
        requireWanted: async () => void (await readVersion(store, version)),
        showWait: async () => {},
      },
      signal,
    );
    return { version: { ...version, image, recipe }, secrets };
  }

  /** The record comes last, so that a process that is cut off finds the flaw again. */
  async #switchTo({ version, secrets }: Rebuilt, signal: AbortSignal): Promise<PodsVersion> {
    const { cluster, settings } = this.options;
    const { image, recipe } = version;
    await providePullLogin(cluster.store, version.key.namespace, settings);
    if (version.settings.verify !== "never") await loadCandidate(cluster, { version, secrets }, signal);
    await replaceImage(cluster.store, version);
    await updateRecord(cluster.store, version, { image, recipe, nextRecipe: undefined });
    return version;
  }
}
