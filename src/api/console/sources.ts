// A function's files as an editor gets them.

import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { type Bundle, type BundleFile, task } from "#bundle/index.ts";
import { MAX_PATH_BYTES, quoted } from "#bundle/paths.ts";
import { codeAttemptOf } from "#functions/attempts.ts";
import { entrypointOf } from "#functions/entrypoint.ts";
import type { Source } from "#functions/plain-functions.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import { rolloutVersionOf } from "#functions/version.ts";
import { languageOfSettings } from "#languages/index.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { noSuchFile } from "./code-edits.ts";
import { type KnownFunction, latestRevision } from "./function-view.ts";
import type { EditRequest } from "./requests.ts";

const sourceFile = z.object({
  path: z.string(),
  size: z.number(),
  sha256: z.string().describe("Of its content, in hex."),
  executable: z.boolean(),
  binary: z.boolean().describe("Whether it is anything but UTF-8 with no NUL."),
  vendored: z.boolean().describe("Whether it is among installed packages, such as in `node_modules`."),
  text: z
    .string()
    .nullable()
    .describe("Null if it is binary, or if the texts would pass the limit of inline code."),
});
export type SourceFile = z.infer<typeof sourceFile>;

export const sources = z.object({
  revision: z.string().nullable(),
  state: z
    .enum(["serving", "kept", "trying"])
    .describe(
      "`kept` is code that is building, rolling out or has failed. `trying` is code whose deploy has yet to be answered, and may be undone.",
    ),
  file: z.string().describe("The handler's file."),
  entrypoint: z.string().nullable().describe("The setting that goes with this code."),
  max_edit_bytes: z.number().describe("The most content that one edit may send."),
  files: z.array(sourceFile),
});
export type Sources = z.infer<typeof sources>;

const VENDORED = /(^|\/)(node_modules|vendor|venv|site-packages|__pypackages__|local\/lib\/perl5)\//;

function isBinary(content: Uint8Array): boolean {
  return !isUtf8(content) || content.includes(0);
}

/** The handler's file gets its text first, then the owner's other files, and vendored code last. */
function textsOf(files: Bundle["files"], handler: string, budget: number): Map<string, string> {
  const rank = (path: string): number =>
    path === handler ? 0 : path.split("/").length + (VENDORED.test(path) ? MAX_PATH_BYTES : 0);
  const ranked = files.map((file) => ({ ...file, rank: rank(file.path) })).sort((a, b) => a.rank - b.rank);
  const texts = new Map<string, string>();
  let left = budget;
  for (const { path, content } of ranked) {
    if (content.length > left || isBinary(content)) continue;
    left -= content.length;
    texts.set(path, Buffer.from(content).toString());
  }
  return texts;
}

const filesAsJson = task("listFiles", ({ bundle, path: handler }: Source, budget: number | undefined) => {
  const texts = budget === undefined ? undefined : textsOf(bundle.files, handler, budget);
  const describe = ({ path, content, executable }: BundleFile): SourceFile => ({
    path,
    size: content.length,
    sha256: sha256Hex(content),
    executable,
    binary: isBinary(content),
    vendored: VENDORED.test(path),
    text: texts?.get(path) ?? null,
  });
  return JSON.stringify(bundle.files.map(describe));
});

/** Every file, with as many texts as the budget allows, or with none if there is no budget. */
export async function listFiles(source: Source, budget: number | undefined): Promise<SourceFile[]> {
  return JSON.parse(await filesAsJson(source, budget));
}

/** The content of one file. With a digest, a file that has changed since it was listed is not taken for it. */
export const readFile = task("readFile", ({ files }: Bundle, path: string, sha256: string | undefined) => {
  const content = files.find((file) => file.path === path)?.content;
  if (!content) throw noSuchFile(path, "not_found");
  if (sha256 && sha256 !== sha256Hex(content))
    throw new Problem("conflict", coded("code_file_changed", { path: quoted(path) }));
  return content;
});

/** The handler's text, and a list of the files. It is JSON, which crosses between threads faster than objects do. */
const outlineAsJson = task("outline", ({ bundle, path }: Source, budget: number) => {
  const handler = bundle.files.filter((file) => file.path === path);
  const files = bundle.files.map(({ path, content }) => ({ path, size: content.length }));
  return JSON.stringify({ file: path, code: textsOf(handler, path, budget).get(path) ?? null, files });
});

export interface Outline {
  file: string | null;
  code: string | null;
  files: Pick<SourceFile, "path" | "size">[];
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

export function stateOfCode(fn: KnownFunction): Sources["state"] {
  const version = codeAttemptOf(fn) ?? rolloutVersionOf(fn) ?? fn.live?.version;
  if (version?.state === "deploying" && !version.acceptedAt) return "trying";
  return latestRevision(fn) === fn.live?.version?.code?.hash ? "serving" : "kept";
}

export function requireRevision(fn: KnownFunction, { revision }: Pick<EditRequest, "revision">): void {
  if (!revision || revision === latestRevision(fn)) return;
  throw new Problem("conflict", coded("code_changed", { name: fn.key.name }));
}
