import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The build script's modules, by path. Import this as a macro, so that executables hold the text. */
export function buildScriptSources(): Record<string, string> {
  const names = readdirSync(import.meta.dirname).filter((name) => name.endsWith(".py"));
  return Object.fromEntries(
    names.sort().map((name) => [`build/${name}`, readFileSync(join(import.meta.dirname, name), "utf8")]),
  );
}
