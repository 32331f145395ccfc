/**
 * What the runtime loads in place of the user's code. It always loads: if the user's code does not,
 * it keeps the reason for the probe. It runs on Node 20 and later, with nothing but Node's own modules.
 */

import { createHash, timingSafeEqual } from "node:crypto";
import type { AdapterSettings, LoadError, PROBE_HEADER, ProbeAnswer } from "#fission/adapter.ts";
import { type Callback, type Context, callHandler, fail, type Handler } from "./call.ts";
import { diagnose } from "./diagnose.ts";
import { handlerIn, locateEntrypoint } from "./entrypoint.ts";
import { takingEvents } from "./event.ts";
import { loadModule } from "./modules.ts";
import { readSettings } from "./settings.ts";

const probeHeader: typeof PROBE_HEADER = "x-sless-probe";

interface Loaded {
  settings?: AdapterSettings;
  handler?: Handler;
  error?: LoadError;
}

async function load(): Promise<Loaded> {
  let settings: AdapterSettings | undefined;
  try {
    settings = readSettings();
    Object.assign(process.env, settings.env);
    const entrypoint = locateEntrypoint(settings.entrypoint);
    const exports = await withoutExiting(() => loadModule(entrypoint.file));
    const found = handlerIn(exports, entrypoint);
    return { settings, handler: settings.convention === "event" ? takingEvents(found) : found };
  } catch (thrown) {
    const error = diagnose(thrown);
    const place = error.file ? ` (${error.file}:${error.line ?? 1})` : "";
    console.error(`The function did not load${place}: ${error.message}`);
    if (error.kind === "exception") console.error(thrown);
    return { settings, error };
  }
}

/** Code that exits while it loads would take the runtime, and the reason, with it. */
async function withoutExiting<T>(work: () => Promise<T>): Promise<T> {
  const exit = process.exit;
  let isLoading = true;
  process.exit = (code) => {
    if (isLoading) throw new Error(`process.exit(${code ?? ""}) was called while the function was loading`);
    return exit(code);
  };
  try {
    return await work();
  } finally {
    isLoading = false;
  }
}

function isProbe({ request }: Context, { probeKey }: AdapterSettings): boolean {
  const offered = request.headers[probeHeader];
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return typeof offered === "string" && offered !== "" && timingSafeEqual(digest(offered), digest(probeKey));
}

const loaded = await load();

/** For a server that was made for this adapter, and needs no probe. */
export const loadError = loaded.error;

/** Two parameters tell the runtime to leave the answer to this function. */
export function handler(context: Context, callback: Callback): void {
  const { settings, error } = loaded;
  if (!context.request) {
    // Fission hands a WebSocket to the same function, in place of a context.
    loaded.handler?.(context, callback);
  } else if (settings && isProbe(context, settings)) {
    const answer: ProbeAnswer = { version: settings.version, error };
    callback(200, JSON.stringify(answer), { "content-type": "application/json" });
  } else if (loaded.handler) {
    void callHandler(loaded.handler, context, callback);
  } else {
    fail(context.response);
  }
}
