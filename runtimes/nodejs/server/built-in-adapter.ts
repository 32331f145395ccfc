// This server holds the current adapter already parsed, which spares a first call several milliseconds.
import { createHash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { guessStyle } from "#runtimes/nodejs/adapter/detect.ts";
import { startAdapter } from "#runtimes/nodejs/adapter/start.ts";
import { UserFunction } from "#runtimes/nodejs/adapter/values.ts";

/** Of the adapter's file, as deploys of this release write it. The bundler fills it in. */
declare const ADAPTER_SHA256: string;

/** Gives what importing the file would, if it is that very adapter. Any other file is left to be imported. */
export async function startBuiltInAdapter(file: string): Promise<Record<string, unknown> | undefined> {
  if (basename(file) !== "sless_adapter.mjs" || digestOf(readFileSync(file)) !== ADAPTER_SHA256)
    return undefined;
  return { ...(await startAdapter(realpathSync(file))) };
}

function digestOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** Compiles the detection of styles, and starts the hash's library, before a caller waits for them. */
export function warmAdapter(): void {
  const sample = new UserFunction((context) => ({ status: 200, body: String(context) }));
  const around = { source: "", allSource: () => "", dependencies: () => [] };
  // V8 compiles a regular expression to machine code at its second use.
  for (let round = 0; round < 2; round++) guessStyle(sample, around);
  digestOf(new Uint8Array());
}
