import { join } from "node:path";
import { bundled } from "#support/bundled.ts";

/** The build script as one file. Import this as a macro, so that executables hold the text. */
export function buildScriptSource(): string {
  return bundled(join(import.meta.dirname, "main.ts"), "--target=node", "--format=cjs");
}
