// Builds the named executables, or else the providers, if their sources changed. Progress goes to standard error.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { providerExecutable, providerNames, slessExecutable } from "#cli/assets.ts";
import { compileExecutable } from "./compile.ts";

const root = join(import.meta.dir, "..");

const targets = new Map([
  ["sless", { entry: "src/cli/main.ts", executable: slessExecutable }],
  ...providerNames.map(
    (name) =>
      [name, { entry: `src/providers/${name}/main.ts`, executable: providerExecutable(name) }] as const,
  ),
]);

function digestOfSources(): string {
  const patterns = ["src/**/*", "runtimes/**/*.{ts,py,go,php,rb,pl}", "scripts/compile.ts", "package*.json"];
  const paths = patterns.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(root)]);
  const hash = createHash("sha256");
  for (const path of paths.filter((path) => !/\.(test|suite)\.ts$/.test(path)).sort()) {
    hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest("hex");
}

const digest = digestOfSources();
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : providerNames) {
  const target = targets.get(name);
  if (!target) {
    console.error(`Cannot build "${name}". Choose from: ${[...targets.keys()].join(", ")}.`);
    process.exit(1);
  }
  const { entry, executable } = target;
  const stamp = `${executable}.built-from`;
  if (existsSync(executable) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) continue;

  console.error(`Building ${basename(executable)}…`);
  const draft = `${executable}-${process.pid}`;
  await compileExecutable(join(root, entry), draft);
  renameSync(draft, executable);
  writeFileSync(stamp, digest);
}
