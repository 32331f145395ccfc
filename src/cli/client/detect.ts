import { basename, extname, posix, resolve } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { LONGEST_FUNCTION_NAME } from "#functions/settings.ts";
import { languages } from "#languages/index.ts";
import type { ProjectMarkers } from "#languages/language.ts";
import { packageJsonOf } from "#languages/nodejs/package-json.ts";
import { textOf } from "#languages/sources.ts";
import { Problem } from "#support/problem.ts";

/** Projects in any language have these, so they do not tell what the server is written in. */
const ASIDES = [
  /(^|\/)(node_modules|site-packages)\//,
  /(^|\/)(static|staticfiles|assets|public)\/.*\.[cm]?[jt]sx?$/,
  /(^|\/)(\.[^/]+|[^/]+\.(config|d)|[gG](ulp|runt)file|webpack\.[^/]+)\.[cm]?[jt]s$/,
];

/** The languages of the lists of dependencies, of the files at the top, and of all. */
function cluesIn(code: Bundle, { weak = true } = {}): [string[], string[], string[]] {
  const paths = code.files.map(({ path }) => path);
  const having = (kind: keyof ProjectMarkers, isPresent: (marker: string) => boolean): string[] =>
    languages
      .filter(
        ({ markers, weakMarkers }) =>
          markers[kind].some(isPresent) || (weak && weakMarkers?.[kind]?.some(isPresent)),
      )
      .map(({ name }) => name);
  const writtenIn = (among: string[]): string[] =>
    having("extensions", (extension) => among.some((path) => extname(path) === extension));
  const main = mainOf(code);
  const own = paths.filter((path) => path === main || !ASIDES.some((aside) => aside.test(path)));
  const telling = writtenIn(own).length > 0 ? own : paths;
  const anywhere = writtenIn(telling);
  const atTop = writtenIn(telling.filter((path) => !path.includes("/")));
  const listed = having("manifests", (path) => isManifest(code, path));
  // Beside another language's project and no code of Node's, a package.json is for the assets.
  const isForAssets =
    anywhere.length > 0 &&
    !anywhere.includes("nodejs") &&
    [...listed, ...atTop].some((name) => name !== "nodejs");
  return [listed.filter((name) => name !== "nodejs" || !isForAssets), atTop, anywhere];
}

function mainOf(code: Bundle): string | undefined {
  const manifest = packageJsonOf(code);
  return !(manifest instanceof Problem) && typeof manifest.main === "string"
    ? posix.normalize(manifest.main)
    : undefined;
}

/** A pyproject.toml that declares no project only holds the settings of tools. */
function isManifest(code: Bundle, path: string): boolean {
  const text = textOf(code, path);
  return text !== undefined && (path !== "pyproject.toml" || /^\s*\[(project|tool\.poetry)\b/m.test(text));
}

/** By the first clue that points one way. It never guesses. */
export function languageOf(code: Bundle): string {
  const clues = cluesIn(code);
  const [language] = [...clues, ...cluesIn(code, { weak: false })].find((found) => found.length === 1) ?? [];
  if (language) return language;
  const candidates = clues.find((found) => found.length > 0);
  const doubt = candidates
    ? `The code could be ${candidates.join(" or ")}`
    : "No file is in a language that sless knows";
  throw new Problem("bad_request", `${doubt}. Name it with --language.`);
}

/** Whether the code points to other languages only. What is at its top outweighs a script further down. */
export function isForeignTo(language: string, code: Bundle): boolean {
  const [listed, atTop, anywhere] = cluesIn(code);
  const found = listed.length + atTop.length > 0 ? [...listed, ...atTop] : anywhere;
  return found.length > 0 && !found.includes(language);
}

/** The directory's own name, as near as a function's name can come to it. */
export function nameOf(directory: string): string {
  const words = basename(resolve(directory))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  const name = words.slice(0, LONGEST_FUNCTION_NAME).replace(/^-|-$/g, "");
  if (!name)
    throw new Problem(
      "bad_request",
      "The directory's name will not do for a function. Give one with --name.",
    );
  return name;
}
