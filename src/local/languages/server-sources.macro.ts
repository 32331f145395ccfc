// These run while the importer is transpiled, so that a compiled executable carries their answers as text.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundled } from "#support/bundled.ts";

export function bundleNodeServer(): string {
  const entry = Bun.resolveSync("#runtimes/nodejs/server/main.ts", import.meta.dir);
  return bundled(entry, "--target=node", "--format=cjs", "--minify");
}

export function readPythonServer(): Record<string, string> {
  const folder = dirname(Bun.resolveSync("#runtimes/python/server/sless_server.py", import.meta.dir));
  const names = readdirSync(folder).filter((name) => name.endsWith(".py"));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
