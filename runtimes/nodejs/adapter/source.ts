import { join } from "node:path";
import { bundled } from "#support/bundled.ts";

/** The adapter as one JavaScript module. Import this as a macro, so that executables hold the text. */
export function adapterSource(): string {
  return bundled(join(import.meta.dirname, "main.ts"), "--target=node", "--format=esm", "--minify");
}
