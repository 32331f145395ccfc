// Builds what is named, or else what `sless up` and `bin/sless` need, if its sources changed.
// Progress goes to standard error.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import {
  baseImagesDirectory,
  checkoutExecutable,
  consoleDirectory,
  packageDirectory,
  providerExecutable,
  providerNames,
  slessExecutable,
} from "#app/assets.ts";
import { compileExecutable } from "#app/compile.ts";
import { assembleBaseImages } from "./base-images.ts";
import { bundleConsole } from "./bundle-console.ts";
import { bundlePackage } from "./bundle-package.ts";

interface Target {
  output: string;
  sources: string[];
  needs?: string;
  build(draft: string): void | Promise<void>;
}

const root = join(import.meta.dir, "..");
const PROGRAM = ["src/**/*", "runtimes/**/*.{ts,py,go,php,rb,pl,sh,txt}", "package*.json"];
const WEB = ["web/**/*", "scripts/bundle-console.ts", "package*.json"];
const WHOLE = [...PROGRAM, ...WEB, "examples/hello-node/*.tf", "examples/hello-node/code/*"];

const targets = new Map<string, Target>([
  ["console", { output: consoleDirectory, sources: WEB, build: bundleConsole }],
  [
    "base-images",
    {
      output: baseImagesDirectory,
      sources: [
        "runtimes/**/*",
        "src/backends/pods/contract.ts",
        "src/languages/servers/*.ts",
        "scripts/base-images.ts",
      ],
      build: assembleBaseImages,
    },
  ],
  [
    "sless",
    {
      output: slessExecutable,
      sources: WHOLE,
      needs: "console",
      build: (draft) =>
        compileExecutable(join(root, "src/cli/standalone.ts"), draft, { assets: [consoleDirectory] }),
    },
  ],
  [
    "sless-checkout",
    {
      output: checkoutExecutable,
      sources: PROGRAM,
      build: (draft) => compileExecutable(join(root, "src/cli/main.ts"), draft, { checkout: root }),
    },
  ],
  [
    "package",
    { output: packageDirectory, sources: [...WHOLE, "scripts/bundle-package.ts"], build: bundlePackage },
  ],
  ...providerNames.map((name): [string, Target] => [
    `terraform-provider-${name}`,
    {
      output: providerExecutable(name),
      sources: PROGRAM,
      build: (draft) =>
        compileExecutable(join(root, `src/providers/${name}/main.ts`), draft, { prefersMachineCode: true }),
    },
  ]),
]);

function digestOf(patterns: string[]): string {
  const paths = patterns.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(root)]);
  // A checkout that has moved must be built again, since one executable holds its path.
  const hash = createHash("sha256").update(root);
  for (const path of paths.filter((path) => !/\.(test|suite)\.ts$/.test(path)).sort()) {
    hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest("hex");
}

async function make(name: string): Promise<void> {
  const target = targets.get(name);
  if (!target) {
    console.error(`Cannot build "${name}". Choose from: ${[...targets.keys()].join(", ")}.`);
    process.exit(1);
  }
  const { output, sources, needs } = target;
  if (needs) await make(needs);
  const stamp = `${output}.built-from`;
  const digest = digestOf(sources);
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;

  console.error(`Building ${basename(output)}…`);
  const draft = `${output}-${process.pid}`;
  await target.build(draft);
  rmSync(output, { recursive: true, force: true });
  renameSync(draft, output);
  writeFileSync(stamp, digest);
}

const named = process.argv.slice(2);
const usual = ["console", "package", ...providerNames.map((name) => `terraform-provider-${name}`)];
for (const name of named.length > 0 ? named : usual) await make(name);
