import { createHash } from "node:crypto";
import type { Bundle, BundleFile } from "./bundle.ts";
import { canonical } from "./paths.ts";

/** A short digest for each path: enough to name the files that changed, without keeping any code. */
export type Manifest = Record<string, string>;

export function manifestOf(bundle: Bundle): Manifest {
  return Object.fromEntries(bundle.files.map((file) => [canonical(file.path), digestOf(file)]));
}

function digestOf({ content, executable }: BundleFile): string {
  return createHash("sha256")
    .update(executable ? "x" : "-")
    .update(content)
    .digest("hex")
    .slice(0, 12);
}
