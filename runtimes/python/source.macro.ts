// This runs while the importer is transpiled, so that a compiled executable carries its answer as text.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const read = (path: string): string => readFileSync(join(import.meta.dir, path), "utf8");

/** The source of each of the adapter's modules, by its name, as JSON. */
export function adapterModules(): string {
  const sources: Record<string, string> = { sless_pywsgi: read("server/sless_pywsgi.py") };
  for (const path of readdirSync(join(import.meta.dir, "adapter"), {
    recursive: true,
    encoding: "utf8",
  }).sort()) {
    if (!path.endsWith(".py")) continue;
    const name = `sless_adapter/${path}`.replace(/(\/__init__)?\.py$/, "").replaceAll("/", ".");
    sources[name] = read(join("adapter", path));
  }
  return JSON.stringify(sources, null, 4);
}

/** The adapter's package as one file, which is all that is added to the user's code. */
export function foldAdapter(): string {
  // A JSON object of strings is a Python dictionary too.
  const filled = `SOURCES = ${adapterModules()}`;
  return read("single_file.py").replace(/^SOURCES.*/m, () => filled);
}
