import { join } from "node:path";
import { bundled } from "#support/bundled.ts";

/** The worker as one module of text, so that a checkout, the npm package and an executable all start it alike. */
export function workerSource(): string {
  return bundled(join(import.meta.dirname, "worker.ts"), "--target=bun");
}
