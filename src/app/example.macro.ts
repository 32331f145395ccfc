// This runs while the importer is transpiled, so that a bundle carries its answer as text.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Texts by path, without what Terraform may have left there. */
export function readExample(name: string): Record<string, string> {
  const folder = join(import.meta.dir, "..", "..", "examples", name);
  const paths = ["*.tf", "code/*"].flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(folder)]);
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}
