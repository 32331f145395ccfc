// Next.js with its compiler is several times the size that code may have, and `next start` needs little of it.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Build } from "./build.ts";
import { bundleModule } from "./esbuild.ts";
import { entriesUnder, remove } from "./files.ts";

const COMPILERS = "node_modules/@next";
const PACKAGE = "node_modules/next";

/** Removes what only the build needed, if Next.js has built an app in this folder. */
export async function trimNext(build: Build, folder: string): Promise<void> {
  const inApp = (name: string): string => resolve(build.root, folder, name);
  if (!existsSync(inApp(".next/BUILD_ID"))) return;
  build.log("Removing the compiler, the source maps and the cache of Next.js.");
  // Next.js would compile this file at each start, and prefers the other to it.
  const config = ["next.config.ts", "next.config.mts"].map(inApp).find(existsSync);
  if (config && !existsSync(inApp("next.config.mjs")))
    await bundleModule(build, config, inApp("next.config.mjs"));
  remove(inApp(".next/cache"));
  // A workspace's packages may be installed at its top.
  for (const top of new Set([inApp("."), build.root])) trimPackages(top);
}

function trimPackages(top: string): void {
  const [compilers, next] = [join(top, COMPILERS), join(top, PACKAGE)];
  if (!existsSync(next) || !existsSync(compilers)) return;
  for (const name of readdirSync(compilers)) if (name.startsWith("swc-")) remove(join(compilers, name));
  for (const { path } of entriesUnder(next)) if (path.endsWith(".js.map")) remove(path);
}
