// Code that is written to be started by its framework's own command.
import { createRequire } from "node:module";
import { isScript } from "#runtimes/nodejs/extensions.ts";
import { manifest } from "./own-files.ts";
import { signatureOf } from "./signature.ts";
import { isFunction, UserFunction } from "./values.ts";

const FUNCTIONS_FRAMEWORK = "@google-cloud/functions-framework";

export function isFastifyPlugin(handler: UserFunction): boolean {
  const [first] = signatureOf(handler).parameters;
  if (first?.members.includes("request")) return false;
  return (
    Symbol.for("plugin-meta") in handler.code ||
    first?.name === "fastify" ||
    (first?.methods.some((name) => /^(register|addHook|decorate)$/.test(name)) ?? false)
  );
}

/** Runs the code's own `fastify start`, with the options that its start script gives. */
export async function startFastifyPlugin(file: string): Promise<void> {
  const [, line = ""] = /\bfastify start\b([^&|;]*)/.exec(String(manifest().scripts?.start)) ?? [];
  const options = line.split(/\s+/).filter((word) => word && !isScript(word) && !/^(-w|--watch)$/.test(word));
  await createRequire(file)("fastify-cli/start").start([file, ...options]);
}

/** The function that the code gave to Google's framework, as in `functions.http("hello", …)`. */
export function registeredFunction(file: string, source: string, wanted?: string): UserFunction | undefined {
  if (!source.includes(FUNCTIONS_FRAMEWORK)) return undefined;
  const names = [...source.matchAll(/\bhttp\)?\(\s*["'`]([\w-]+)/g)].map(([, name]) => name);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  const found = name && createRequire(file)(`${FUNCTIONS_FRAMEWORK}/testing`).getFunction(name);
  return isFunction(found) ? new UserFunction(found) : undefined;
}
