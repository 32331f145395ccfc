import { join } from "node:path";
import type { Handler } from "./call.ts";
import { isFile, isScript, ownScripts, root, SCRIPT_EXTENSIONS, shown } from "./own-files.ts";

export interface Entrypoint {
  file: string;
  exportName?: string;
}

export class EntrypointError extends Error {}

const USUAL_EXPORTS = ["handler", "Handler", "main"];
const MAX_LISTED = 20;

/** Reads `file.export` or `file`. The file may be in a folder, and have dots or an extension. */
export function locateEntrypoint(entrypoint: string): Entrypoint {
  const whole = scriptNamed(entrypoint);
  if (whole && isScript(entrypoint)) return { file: whole };

  const [, name, exportName] = /^(.+)\.([^./]+)$/.exec(entrypoint) ?? [];
  const file = name && !isScript(entrypoint) && scriptNamed(name);
  if (file) return { file, exportName };
  if (whole) return { file: whole };

  const scripts = listed(ownScripts().map(shown));
  throw new EntrypointError(`The entrypoint "${entrypoint}" matches no file. The scripts are: ${scripts}.`);
}

function scriptNamed(name: string): string | undefined {
  const path = join(root, name);
  const stems = [path, join(path, "index")];
  const completed = stems.flatMap((stem) => SCRIPT_EXTENSIONS.map((extension) => stem + extension));
  return [path, ...completed].find((candidate) => isScript(candidate) && isFile(candidate));
}

export function handlerIn(exports: unknown, { file, exportName }: Entrypoint): Handler {
  // Compilers that turn ESM into CommonJS put one default export inside another.
  const main = propertyOf(exports, "default");
  const holders = [exports, main, propertyOf(main, "default")];
  const named = (name: string): Handler[] => holders.flatMap((holder) => methodOf(holder, name));

  const [handler] = exportName
    ? named(exportName)
    : [...holders.filter(isFunction), ...USUAL_EXPORTS.flatMap(named)];
  if (handler) return handler;

  const wanted = exportName ? `named "${exportName}"` : "by default, or named handler, Handler or main";
  throw new EntrypointError(
    `${shown(file)} exports no function ${wanted}. It exports: ${describe(holders)}.`,
  );
}

function methodOf(holder: unknown, name: string): Handler[] {
  const value = propertyOf(holder, name);
  const isBuiltIn = name in Function.prototype && !Object.hasOwn(Object(holder), name);
  return isFunction(value) && !isBuiltIn ? [value.bind(holder)] : [];
}

function describe(holders: unknown[]): string {
  const names = holders
    .filter((holder) => typeof holder === "object" || isFunction(holder))
    .flatMap((holder) => Object.entries(holder ?? {}))
    .filter(([name]) => !["default", "module.exports", "__esModule"].includes(name))
    .map(([name, value]) => (isFunction(value) ? name : `${name} (not a function)`))
    .sort();
  return listed([...(holders.some(isFunction) ? ["a default function"] : []), ...new Set(names)]);
}

function propertyOf(holder: unknown, name: string): unknown {
  return Object(holder)[name];
}

function isFunction(value: unknown): value is Handler {
  return typeof value === "function";
}

function listed(names: string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return names.length === 0 ? "nothing" : names.slice(0, MAX_LISTED).join(", ") + more;
}
