import { join } from "node:path";
import { bundled } from "#support/bundled.ts";

/** The worker as one module of text, for the npm package and the executable. */
export function workerSource(): string {
  return bundled(join(import.meta.dirname, "code-worker.ts"), "--target=bun", "--minify");
}
