// Builds whatever is older than its sources. Progress goes to standard error.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { providerExecutable, providerNames } from "#cli/assets.ts";
import { compileExecutable } from "./compile.ts";

const root = join(import.meta.dir, "..");

function digestOfSources(): string {
  const patterns = ["src/**/*", "runtimes/**/*.{ts,py}", "scripts/compile.ts", "package*.json"];
  const paths = patterns.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(root)]);
  const hash = createHash("sha256");
  for (const path of paths.filter((path) => !/\.(test|suite)\.ts$/.test(path)).sort()) {
    hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest("hex");
}

const digest = digestOfSources();
for (const name of providerNames) {
  const executable = providerExecutable(name);
  const stamp = `${executable}.built-from`;
  if (existsSync(executable) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) continue;

  console.error(`Building terraform-provider-${name}…`);
  const draft = `${executable}-${process.pid}`;
  await compileExecutable(join(root, "src", "providers", name, "main.ts"), draft);
  renameSync(draft, executable);
  writeFileSync(stamp, digest);
}
