import { posix } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { adapterSource } from "#runtimes/nodejs/adapter/source.ts" with { type: "macro" };
import { messageOf, Problem } from "#support/problem.ts";
import { adapterFile } from "./adapter-file.ts";
import type { Language } from "./language.ts";
import { candidateFiles, checkedEntrypoint, onlyOne, textOf, undetected, unmatched } from "./sources.ts";

const EXTENSIONS = [".js", ".mjs", ".cjs"];
const USUAL_FILES = ["index", "main", "handler"];
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];
const INSTALLED_FIELDS = ["dependencies", "optionalDependencies", "peerDependencies", "workspaces"];
const EXAMPLE = "index.handler";

export const nodejs: Language = {
  name: "nodejs",
  aliases: ["nodejs20", "nodejs22"],
  image: "ghcr.io/fission/node-env",
  builderImage: "ghcr.io/fission/node-builder",
  buildCommand: "build",
  environmentVersion: 3,
  needsBuild,
  entrypointOf,
  sourceFile,
  ...adapterFile("mjs", adapterSource()),
};

function needsBuild(bundle: Bundle): boolean {
  const manifest = packageJsonOf(bundle);
  // npm says what is wrong with it, where skipping the build would hide it.
  if (manifest instanceof Problem) return true;
  return (
    INSTALLED_FIELDS.some((field) => keysOf(manifest[field]).length > 0) ||
    keysOf(manifest.scripts).some((script) => INSTALL_SCRIPTS.includes(script))
  );
}

function entrypointOf(bundle: Bundle, given?: string): string {
  const manifest = packageJsonOf(bundle);
  if (manifest instanceof Problem) throw manifest;
  const candidates = candidateFiles(bundle, isOwnScript);
  const detected = mainScript(bundle, manifest.main) ?? onlyOne(candidates) ?? usualScript(candidates);

  if (!given) {
    if (detected) return detected;
    throw undetected(candidates, ".js, .mjs or .cjs", EXAMPLE);
  }
  const entrypoint = checkedEntrypoint(given, EXAMPLE);
  // To Fission a bare word is a file, but people who write "Handler" mean an export.
  const meansExport = detected && !scriptNamed(bundle, entrypoint) && mentions(bundle, detected, entrypoint);
  return meansExport ? `${detected}.${entrypoint}` : entrypoint;
}

function sourceFile(given: string | undefined, bundle?: Bundle): string {
  if (!bundle) return snippetFile(given ? checkedEntrypoint(given, EXAMPLE) : "");
  const entrypoint = entrypointOf(bundle, given);
  const readings = isOwnScript(entrypoint) ? [entrypoint] : [withoutExport(entrypoint), entrypoint];
  const path = readings.map((name) => scriptNamed(bundle, name)).find(Boolean);
  if (path) return path;
  throw unmatched(entrypoint);
}

/** A bare word is taken for an export, which `entrypointOf` then finds in the only file. */
function snippetFile(entrypoint: string): string {
  if (isOwnScript(entrypoint)) return entrypoint;
  if (!/[./]/.test(entrypoint)) return "index.js";
  const name = withoutExport(entrypoint);
  return isOwnScript(name) ? name : `${name}.js`;
}

function withoutExport(entrypoint: string): string {
  return entrypoint.replace(/\.[^./]+$/, "");
}

function isOwnScript(path: string): boolean {
  return EXTENSIONS.includes(posix.extname(path)) && !path.split("/").includes("node_modules");
}

function mainScript(bundle: Bundle, main: unknown): string | undefined {
  return typeof main === "string" ? scriptNamed(bundle, posix.normalize(main)) : undefined;
}

function usualScript(candidates: readonly string[]): string | undefined {
  const usual = USUAL_FILES.flatMap((name) => EXTENSIONS.map((extension) => name + extension));
  return usual.find((path) => candidates.includes(path));
}

function scriptNamed(bundle: Bundle, name: string): string | undefined {
  const stems = [name, posix.join(name, "index")];
  return [name, ...stems.flatMap((stem) => EXTENSIONS.map((extension) => stem + extension))].find(
    (path) => isOwnScript(path) && bundle.files.some((file) => file.path === path),
  );
}

function mentions(bundle: Bundle, path: string, word: string): boolean {
  return (textOf(bundle, path) ?? "").split(/[^\w$]+/).includes(word);
}

function packageJsonOf(bundle: Bundle): Record<string, unknown> | Problem {
  try {
    return { ...JSON.parse(textOf(bundle, "package.json") ?? "{}") };
  } catch (cause) {
    return new Problem("invalid", `package.json is not valid JSON: ${messageOf(cause)}.`, { cause });
  }
}

function keysOf(value: unknown): string[] {
  return typeof value === "object" && value !== null ? Object.keys(value) : [];
}
