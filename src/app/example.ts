import { existsSync } from "node:fs";
import { join } from "node:path";
import { examplesDirectory, isCheckout, VERSION } from "./assets.ts";
import type { DataDirectory } from "./data-directory.ts";
import { readExample } from "./example.macro.ts" with { type: "macro" };

/** A folder to run Terraform in. An installed sless may be read-only, so it writes one, and leaves the user's edits. */
export async function provideExample(directory: DataDirectory): Promise<string> {
  if (isCheckout) return join(examplesDirectory, "hello-node");

  const folder = join(directory.file("examples"), "hello-node");
  for (const [path, text] of Object.entries(readExample("hello-node"))) {
    // Only an exact constraint admits a pre-release.
    const constraint = VERSION.includes("-") ? VERSION : `~> ${VERSION}`;
    if (!existsSync(join(folder, path)))
      await Bun.write(join(folder, path), text.replace(/"~> [\d.]+"/, `"${constraint}"`));
  }
  return folder;
}
