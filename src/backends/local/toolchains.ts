import { join } from "node:path";
import { runsServers } from "#backends/fission/environments.ts";
import type { Environment } from "#backends/fission/objects/kinds.ts";
import { findGo } from "#languages/go/toolchain.ts";
import { languageOfImage, languages } from "#languages/index.ts";
import { findNode } from "#languages/nodejs/toolchain.ts";
import { findPerl } from "#languages/perl/toolchain.ts";
import { findPhp } from "#languages/php/toolchain.ts";
import { findPython } from "#languages/python/toolchain.ts";
import { findRuby } from "#languages/ruby/toolchain.ts";
import { toolchainForServers } from "#languages/servers/toolchain.ts";
import type { FindToolchain, LanguageContext, Toolchain } from "#languages/toolchain/toolchain.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

const finders = new Map<string, FindToolchain>([
  ["nodejs", findNode],
  ["python", findPython],
  ["go", findGo],
  ["php", findPhp],
  ["ruby", findRuby],
  ["perl", findPerl],
]);

/** How long a language stays unavailable before it is looked for again. */
const RETRY_MS = 10_000;

/** Follows a language's name, for the toolchain that runs its servers. */
const FOR_SERVERS = "-server";

/** The name of the toolchain that runs an Environment's code. */
export function languageOf(environment: Environment): string {
  const { metadata, spec } = environment;
  const language = languageOfImage(spec.runtime.image);
  if (language) return language.name + (runsServers(environment) ? FOR_SERVERS : "");
  throw new Problem(
    "unavailable",
    coded("image_of_unknown_language", { name: metadata.name, image: spec.runtime.image }),
  );
}

/** Finds each language when it is first needed. */
export class Toolchains {
  readonly #found = new Map<string, Promise<Toolchain>>();

  constructor(private readonly context: LanguageContext) {}

  get(language: string): Promise<Toolchain> {
    return this.#found.getOrInsertComputed(language, () => this.#find(language));
  }

  /** Resolves when no search is under way. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#found.values());
  }

  async #find(language: string): Promise<Toolchain> {
    try {
      const directory = join(this.context.directory, language);
      const served = languages.find(({ name }) => name + FOR_SERVERS === language)?.name;
      if (served) return toolchainForServers(served, await this.get(served), directory);
      const find = finders.get(language);
      if (!find) throw new Problem("unavailable", coded("language_needs_cluster", { language }));
      return await find({ ...this.context, directory });
    } catch (error) {
      setTimeout(() => this.#found.delete(language), RETRY_MS).unref();
      throw error;
    }
  }
}
