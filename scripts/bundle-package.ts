// The npm package holds bundles, not sources: Bun runs no macros from node_modules, and nothing but Bun need be installed.
import { join } from "node:path";
import { providerNames } from "#app/assets.ts";
import { bundleConsole } from "./bundle-console.ts";

const source = join(import.meta.dir, "..", "src");

export async function bundlePackage(outdir: string): Promise<void> {
  const bundle = (entry: string, naming: string) =>
    Bun.build({ entrypoints: [join(source, entry)], outdir, naming, target: "bun", minify: true });

  await bundle("cli/main.ts", "sless.js");
  for (const name of providerNames)
    await bundle(`providers/${name}/main.ts`, `terraform-provider-${name}.js`);
  await bundleConsole(join(outdir, "console"));
}
