import { dirname, join } from "node:path";
import { filesNamed } from "#runtimes/nodejs/extensions.ts";
import type { Surroundings } from "./detect.ts";
import { isFile, isOwn, manifest, textOf } from "./own-files.ts";

const RELATIVE_IMPORT = /\b(?:require\(|import\(|from|import)\s*["'](\.\.?\/[^"'\n]+)["']/g;
/** Every cold start of a function that hands its parameters on pays for reading these. */
const MOST_FILES = 20;

export function surroundingsOf(file: string, source: string): Surroundings {
  let all: string | undefined;
  return {
    source,
    allSource: () => (all ??= withImports(file, source)),
    dependencies() {
      const { dependencies, devDependencies } = manifest();
      return Object.keys({ ...dependencies, ...devDependencies });
    },
  };
}

function withImports(entry: string, source: string): string {
  const texts = new Map([[entry, source]]);
  // A Map's iterator also visits what is added on the way.
  for (const [file, text] of texts) {
    for (const [, name = ""] of text.matchAll(RELATIVE_IMPORT)) {
      const imported = filesNamed(join(dirname(file), name)).find(isFile);
      if (imported && isOwn(imported) && !texts.has(imported) && texts.size < MOST_FILES)
        texts.set(imported, textOf(imported));
    }
  }
  return [...texts.values()].join("\n");
}
