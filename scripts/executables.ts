// Builds the executables of a release, for any platform from any other.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { hostPlatform, providerNames } from "#app/assets.ts";
import { type CompileOptions, compileExecutable } from "#app/compile.ts";
import { bunRuntime } from "./bun-runtime.ts";
import { bundleConsole } from "./bundle-console.ts";
import { hasValidSignature } from "./mach-o.ts";

/** From Terraform's name for a platform to Bun's. */
const TARGETS = {
  linux_amd64: "bun-linux-x64",
  linux_arm64: "bun-linux-aarch64",
  darwin_amd64: "bun-darwin-x64",
  darwin_arm64: "bun-darwin-aarch64",
  windows_amd64: "bun-windows-x64",
};

export type Platform = keyof typeof TARGETS;
export const platforms = Object.keys(TARGETS) as Platform[];

export interface Build {
  platform: Platform;
  version: string;
  outdir: string;
}

const source = join(import.meta.dir, "..", "src");

/** Answers with the paths of `terraform-provider-<name>` for each provider, and of `sless` except on Windows. */
export async function buildExecutables(build: Build): Promise<string[]> {
  const isWindows = build.platform.startsWith("windows");
  const providers = await Array.fromAsync(providerNames, (name) =>
    compileFor(build, {
      entry: `providers/${name}/main.ts`,
      file: `terraform-provider-${name}${isWindows ? ".exe" : ""}`,
      prefersMachineCode: true,
    }),
  );
  return isWindows ? providers : [...providers, await buildStandalone(build)];
}

/** `sless` alone, which needs no other file. Answers with its path. */
export async function buildStandalone(build: Build): Promise<string> {
  const scratch = mkdtempSync(join(tmpdir(), "sless-build-"));
  try {
    const pages = join(scratch, "console");
    await bundleConsole(pages);
    return await compileFor(build, { entry: "cli/standalone.ts", file: "sless", assets: [pages] });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function compileFor(
  { platform, version, outdir }: Build,
  { entry, file, ...options }: { entry: string; file: string } & CompileOptions,
): Promise<string> {
  const target = TARGETS[platform];
  if (!target) throw new Error(`Cannot build for "${platform}". Choose from: ${platforms.join(", ")}.`);
  const foreign = platform === hostPlatform ? undefined : { target, runtime: await bunRuntime(target) };
  const path = resolve(outdir, file);
  compileExecutable(join(source, entry), path, { ...options, version, foreign });
  if (platform.startsWith("darwin") && !hasValidSignature(readFileSync(path)))
    throw new Error(`Bun left ${path} with a wrong ad-hoc signature, so macOS would not run it.`);
  return path;
}
