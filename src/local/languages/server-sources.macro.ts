// These run while the importer is transpiled, so that a compiled executable carries their answers as text.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function bundleNodeServer(): string {
  const entry = Bun.resolveSync("#runtimes/nodejs/server/main.ts", import.meta.dir);
  const options = ["--target=node", "--format=cjs", "--minify"];
  // Bun.build cannot be called from inside the bundler.
  const bundler = Bun.spawnSync([process.execPath, "build", entry, ...options]);
  if (!bundler.success) throw new Error(bundler.stderr.toString());
  return bundler.stdout.toString();
}

export function readPythonServer(): Record<string, string> {
  const folder = dirname(Bun.resolveSync("#runtimes/python/server/sless_server.py", import.meta.dir));
  const names = readdirSync(folder).filter((name) => name.endsWith(".py"));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
