import { execFileSync } from "node:child_process";
import { basename, dirname } from "node:path";

/** A module and all that it imports, as text. It is for macros, which cannot call `Bun.build`. */
export function bundled(entry: string, ...flags: string[]): string {
  // Run beside the entry, so that the paths in the bundler's comments are the same wherever the build began.
  return execFileSync(process.execPath, ["build", basename(entry), ...flags], {
    cwd: dirname(entry),
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
}
