import { readFileSync } from "node:fs";
import Module from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { isFile, isOwn, ownScripts } from "./own-files.ts";

/**
 * Loads by Node's own rules, unless they would misread the entrypoint: ESM where package.json implies
 * CommonJS, or the reverse. Then the user's `.js` files are taken for what their syntax says.
 */
export async function loadModule(file: string): Promise<unknown> {
  if (file.endsWith(".js")) {
    const type = packageTypeOf(dirname(file));
    const isModule = hasModuleSyntax(file);
    if (!isModule && type === "module") return { default: requireAsCommonJs(file) };
    // An import would read the file a second time, to guess at its exports.
    if (!isModule) return { default: Module.createRequire(file)(file) };

    // Syntax detection became Node's default no later than this feature did.
    const nodeDetects = type === undefined && process.features.require_module;
    if (isModule && type !== "module" && !nodeDetects) importAsModules(ownScripts().filter(hasModuleSyntax));
  }
  return import(pathToFileURL(file).href);
}

function packageTypeOf(folder: string): unknown {
  const manifest = join(folder, "package.json");
  if (isFile(manifest)) return JSON.parse(sourceOf(manifest))?.type;
  return dirname(folder) === folder ? undefined : packageTypeOf(dirname(folder));
}

function hasModuleSyntax(file: string): boolean {
  if (!file.endsWith(".js")) return false;
  const source = sourceOf(file);
  try {
    compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"]);
    return false;
  } catch {
    // It is either ESM or broken. Broken CommonJS should be reported as CommonJS.
    return /\b(import|export)\b/.test(source);
  }
}

function sourceOf(file: string): string {
  return readFileSync(file, "utf8").replace(/^\uFEFF/, "");
}

interface CompilableModule extends NodeJS.Module {
  _compile(source: string, file: string): void;
}

function requireAsCommonJs(entry: string): unknown {
  const load = Module.createRequire(entry);
  const byPackageType = load.extensions[".js"];
  load.extensions[".js"] = (module, file) =>
    isOwn(file) && file.endsWith(".js") && !hasModuleSyntax(file)
      ? (module as CompilableModule)._compile(sourceOf(file), file)
      : byPackageType(module, file);
  return load(entry);
}

const FORMAT_HOOKS = `
  let modules;
  export const initialize = (urls) => { modules = new Set(urls); };
  export const load = (url, context, next) => next(url, modules.has(url) ? { ...context, format: "module" } : context);
`;

function importAsModules(files: string[]): void {
  const data = files.map((file) => pathToFileURL(file).href);
  Module.register(`data:text/javascript,${encodeURIComponent(FORMAT_HOOKS)}`, { data });
}
