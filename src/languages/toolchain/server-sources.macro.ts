// These macros run at transpile time, so that a compiled executable contains their results.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { adapterSource } from "#runtimes/nodejs/adapter/source.ts";
import { bundled } from "#support/bundled.ts";
import { sha256Hex } from "#support/sha256.ts";

export function bundleNodeServer(): string {
  const entry = Bun.resolveSync("#runtimes/nodejs/server/main.ts", import.meta.dir);
  const digest = `--define=ADAPTER_SHA256="${sha256Hex(adapterSource())}"`;
  return bundled(entry, "--target=node", "--format=cjs", "--minify", digest);
}

export function bundleNodeLauncher(): string {
  const entry = Bun.resolveSync("#runtimes/nodejs/server/launcher.ts", import.meta.dir);
  return bundled(entry, "--target=node", "--format=cjs");
}

export function readPythonServer(): Record<string, string> {
  const folder = dirname(Bun.resolveSync("#runtimes/python/server/sless_server.py", import.meta.dir));
  const names = readdirSync(folder).filter((name) => name.endsWith(".py"));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
