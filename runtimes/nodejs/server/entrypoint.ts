// Fission's rules for finding a handler: `file.export`, a bare `file`, or nothing at all.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { JAVASCRIPT_EXTENSIONS } from "#runtimes/nodejs/extensions.ts";
import { importFile } from "#runtimes/nodejs/import-file.ts";
import { startBuiltInAdapter } from "./built-in-adapter.ts";
import type { Handler } from "./invoke.ts";

type Exports = Record<string, unknown> & { default?: Record<string, unknown> };

const USUAL_MAIN_FILES = ["index.js", "index.mjs", "index.cjs", "main.js"];

export class EntrypointError extends Error {}

export async function loadHandler(path: string, entrypoint: string): Promise<Handler> {
  const [stem, exportName] = entrypoint.trim().split(".");
  const file = statSync(path).isFile() ? path : findScript(path, stem || mainStemOf(path));
  const exports: Exports = (await startBuiltInAdapter(file)) ?? (await importFile(file));
  const found = exportName ? (exports[exportName] ?? exports.default?.[exportName]) : exports.default;
  if (typeof found === "function") return found as Handler;

  const wanted = exportName ? `no function "${exportName}"` : "no default function";
  const offered = Object.entries({ ...exports.default, ...exports })
    .filter(([, value]) => typeof value === "function")
    .map(([name]) => name);
  throw new EntrypointError(
    `${file === path ? "the code" : basename(file)} exports ${wanted}. Its functions: ${listed(offered)}.`,
  );
}

function findScript(directory: string, stem: string): string {
  const file = JAVASCRIPT_EXTENSIONS.map((extension) => join(directory, stem + extension)).find(existsSync);
  if (file) return file;
  throw new EntrypointError(
    `there is no ${stem}.js, .mjs or .cjs. The scripts at the archive's root: ${listed(scriptsIn(directory))}.`,
  );
}

function mainStemOf(directory: string): string {
  const scripts = scriptsIn(directory);
  const preferred = [declaredMainOf(directory), ...USUAL_MAIN_FILES];
  return parse(preferred.find((name) => scripts.includes(name)) ?? scripts[0] ?? "index").name;
}

function declaredMainOf(directory: string): string {
  try {
    return String(JSON.parse(readFileSync(join(directory, "package.json"), "utf8")).main);
  } catch {
    return "";
  }
}

function scriptsIn(directory: string): string[] {
  return readdirSync(directory).filter((name) => JAVASCRIPT_EXTENSIONS.includes(parse(name).ext));
}

function listed(names: string[]): string {
  return names.join(", ") || "none";
}
