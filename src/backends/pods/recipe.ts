import type { Bundle } from "#bundle/index.ts";
import type { SecretsRecord, StoredSpec } from "#functions/version.ts";
import { type LanguageName, requireLanguage } from "#languages/index.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { backoff, retry } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { describeSource, type SourceRequest } from "./build-source.ts";
import { imageKeyOf } from "./image-key.ts";
import { repositoryIn } from "./image-names.ts";
import type { Registry } from "./registry.ts";
import type { PodsSettings } from "./settings.ts";

/** All that goes into an image but its code. It is kept with the version, so that any process can build it. */
export interface Recipe {
  source: SourceRequest;
  command: string;
  /** By digest. */
  base: string;
  tag: string;
  /** The tag of the image that holds the function's build cache, if its build uses one. */
  cacheTag?: string;
  /** Of the key with which the image is encrypted. */
  keyId: string;
  /** The most that the build may leave, for which a pod needs room. */
  diskMb: number;
}

export interface Buildable {
  key: ObjectKey;
  settings: StoredSpec;
  code: Bundle;
  entrypoint: string;
  buildSecrets?: SecretsRecord;
}

/** Release 0.1.20's tags look the same. */
export const IMAGE_TAG = /^[0-9a-f]{32}$/;

const RETRIES = 4;

/** Before a deploy has a version, nothing can take it up later. So it waits out a short outage. */
export function throughOutage<T>(work: () => Promise<T>): Promise<T> {
  return retry(
    work,
    (error, failures) =>
      isProblem(error, "unavailable") && failures <= RETRIES && backoff(failures, 1000, 8000),
  );
}

export class Recipes {
  constructor(
    private readonly store: ObjectStore,
    private readonly registry: Registry,
    private readonly settings: PodsSettings,
  ) {}

  async recipeOf({ key: fn, settings, code, entrypoint, buildSecrets }: Buildable): Promise<Recipe> {
    const { namespace } = fn;
    const { runtime, startCommand, buildCommand } = settings;
    const source = {
      runtime,
      startCommand,
      buildCommand,
      entrypoint,
      hasVariables: buildSecrets !== undefined,
      // The base image, which holds the interpreter, is in the tag of the cache.
      scope: { owner: formatKey(fn), runtime, variables: buildSecrets?.revision },
    };
    const { hash, command, cache } = await describeSource(code, source);
    const base = await throughOutage(() => this.baseOf(requireLanguage(settings).name));
    const key = await imageKeyOf(this.store, namespace);
    // Each tenant has a repository of its own, so that none runs what another's install script made.
    const repository = repositoryIn(this.settings.registry, namespace);
    // With the key in it, a tag confirms no guess at the code.
    const tagOf = (...inputs: unknown[]): string =>
      `${repository}:${sha256Hex(JSON.stringify([key.value, base, ...inputs])).slice(0, 32)}`;
    // The revision stands for the variables' values.
    const tag = tagOf(hash, command, command && buildSecrets?.revision);
    const cacheTag = cache && tagOf(cache.folder, cache.keys[0]);
    return { source, command, base, tag, cacheTag, keyId: key.id, diskMb: this.settings.buildDiskMb };
  }

  async baseOf(language: LanguageName): Promise<string> {
    const image = this.settings.baseImages[language];
    const base = await this.registry.pin(image);
    if (base) return base;
    throw new Problem("invalid", coded("no_base_image", { image }));
  }
}
