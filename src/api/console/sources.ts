// A function's files as an editor gets them.

import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { type Bundle, task } from "#bundle/index.ts";
import { entrypointOf } from "#functions/entrypoint.ts";
import type { Source } from "#functions/plain-functions.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import { languageOfSettings } from "#languages/index.ts";
import { Problem } from "#support/problem.ts";
import { type KnownFunction, latestRevision } from "./function-view.ts";
import type { EditRequest } from "./requests.ts";

const sourceFile = z.object({
  path: z.string(),
  size: z.number(),
  text: z
    .string()
    .nullable()
    .describe("Null if it is binary, or if the texts would pass the limit of inline code."),
});
export type SourceFile = z.infer<typeof sourceFile>;

export const sources = z.object({
  revision: z.string().nullable(),
  file: z.string().describe("The handler's file."),
  files: z.array(sourceFile),
});
export type Sources = z.infer<typeof sources>;

/** The handler's file gets its text first, and then the shallowest, so that vendored code crowds nothing out. */
function sourceFiles(
  files: readonly { path: string; content: Uint8Array }[],
  handler: string,
  budget: number,
): SourceFile[] {
  const rank = (path: string): number => (path === handler ? 0 : path.split("/").length);
  const texts = new Map<string, string>();
  let left = budget;
  for (const { path, content } of files.toSorted((a, b) => rank(a.path) - rank(b.path))) {
    if (content.length > left || !isUtf8(content) || content.includes(0)) continue;
    left -= content.length;
    texts.set(path, Buffer.from(content).toString());
  }
  return files.map(({ path, content }) => ({ path, size: content.length, text: texts.get(path) ?? null }));
}

/** Every file, with as many texts as the budget allows. */
export const filesWithTexts = task("filesWithTexts", ({ bundle, path }: Source, budget: number) =>
  sourceFiles(bundle.files, path, budget),
);

/** The handler's text, and a list of the files. It is JSON, which crosses between threads faster than objects do. */
const outlineAsJson = task("outline", ({ bundle, path }: Source, budget: number) => {
  const handler = bundle.files.filter((file) => file.path === path);
  const files = bundle.files.map(({ path, content }) => ({ path, size: content.length }));
  return JSON.stringify({ file: path, code: sourceFiles(handler, "", budget)[0]?.text ?? null, files });
});

export interface Outline {
  file: string | null;
  code: string | null;
  files: Omit<SourceFile, "text">[];
}

export async function outlineOf(source: Source | undefined, budget: number): Promise<Outline> {
  return source ? JSON.parse(await outlineAsJson(source, budget)) : { file: null, code: null, files: [] };
}

export const sourceIn = task("sourceIn", (bundle: Bundle, settings: FunctionSpec): Source => {
  const language = languageOfSettings(settings);
  try {
    const entrypoint =
      language && settings.convention ? entrypointOf(language, bundle, settings) : settings.entrypoint;
    return { bundle, path: language?.sourceFile(entrypoint, bundle) ?? "" };
  } catch (error) {
    // `/v1` stores code whose entrypoint is wrong. Its status says so, and that is no reason to hide its files.
    if (!settings.convention) throw error;
    return { bundle, path: bundle.files[0]?.path ?? "" };
  }
});

export function requireRevision(fn: KnownFunction, { revision }: EditRequest): void {
  if (!revision || revision === latestRevision(fn)) return;
  throw new Problem("conflict", `The code of ${fn.key.name} has changed since this edit began.`);
}
