import Module from "node:module";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { importFile } from "#runtimes/nodejs/import-file.ts";
import { isFile, isOwn, ownScripts, textOf } from "./own-files.ts";

/**
 * Loads by Node's own rules, unless they would misread the entrypoint: ESM where package.json implies
 * CommonJS, or the reverse. Then the user's `.js` files are taken for what their syntax says.
 */
export async function loadModule(file: string, asMain = false): Promise<unknown> {
  // This is how an ES module tells that it is the program.
  if (asMain) process.argv = [process.execPath, file];
  if (asMain && file.endsWith(".cjs")) return { default: requireFile(file, asMain) };
  if (!hasOpenFormat(file)) return importFile(file);

  const type = packageTypeOf(dirname(file));
  // An import would read the file a second time, to guess at its exports.
  if (!hasModuleSyntax(file))
    return { default: (type === "module" ? requireAsCommonJs : requireFile)(file, asMain) };

  // Syntax detection became Node's default no later than this feature did.
  const nodeDetects = type === undefined && process.features.require_module;
  if (type !== "module" && !nodeDetects) importAsModules([file, ...ownScripts().filter(hasModuleSyntax)]);
  return importFile(file);
}

/** Scripts such as `bin/www` have no extension, and Node reads them as it does a `.js` file. */
function hasOpenFormat(file: string): boolean {
  return file.endsWith(".js") || extname(file) === "";
}

/** `Module._load` is the only way to make a module `require.main`. */
function requireFile(file: string, asMain: boolean): unknown {
  return asMain ? Reflect.get(Module, "_load")(file, null, true) : Module.createRequire(file)(file);
}

function packageTypeOf(folder: string): unknown {
  const manifest = join(folder, "package.json");
  if (isFile(manifest)) return JSON.parse(textOf(manifest))?.type;
  return dirname(folder) === folder ? undefined : packageTypeOf(dirname(folder));
}

function hasModuleSyntax(file: string): boolean {
  if (!hasOpenFormat(file)) return false;
  const source = textOf(file);
  try {
    compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"]);
    return false;
  } catch {
    // It is either ESM or broken. Broken CommonJS should be reported as CommonJS.
    return /\b(import|export)\b/.test(source);
  }
}

interface CompilableModule extends NodeJS.Module {
  _compile(source: string, file: string): void;
}

function requireAsCommonJs(entry: string, asMain: boolean): unknown {
  const load = Module.createRequire(entry);
  const byPackageType = load.extensions[".js"];
  load.extensions[".js"] = (module, file) =>
    isOwn(file) && hasOpenFormat(file) && !hasModuleSyntax(file)
      ? (module as CompilableModule)._compile(textOf(file), file)
      : byPackageType(module, file);
  return requireFile(entry, asMain);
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
