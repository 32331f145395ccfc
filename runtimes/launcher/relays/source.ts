import { join } from "node:path";
import { bundled } from "#support/bundled.ts";

/** Node's relay as JavaScript. Import this as a macro, so that executables hold the text. */
export function nodeRelaySource(): string {
  return bundled(join(import.meta.dirname, "relay.ts"), "--target=node", "--format=cjs", "--minify");
}
