// A generic process until its control pipe names a function, which it then serves for life.
import { rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { importFile } from "#runtimes/nodejs/import-file.ts";
import { warmAdapter } from "./built-in-adapter.ts";
import { EntrypointError, loadHandler } from "./entrypoint.ts";
import { createExpressServer } from "./express-server.ts";
import { type Handler, invoke } from "./invoke.ts";
import { restoreFlags } from "./v8-flags.ts";

interface LoadOrder {
  path: string;
  entrypoint: string;
  env: Record<string, string>;
}

const control = new Socket({ fd: 3, readable: true, writable: true });
let handler: Handler = () => ({ status: 200, body: "No function is loaded yet." });

function report(event: "ready" | "loaded" | "failed", message?: string): void {
  control.write(`${JSON.stringify({ event, message })}\n`);
}

async function specialise({ path, entrypoint, env }: LoadOrder): Promise<void> {
  Object.assign(process.env, env);
  try {
    handler = await loadHandler(path, entrypoint);
  } catch (error) {
    // Node tells where an ES module's syntax is wrong only as it dies of it.
    if (!(error instanceof EntrypointError)) throw error;
    return report("failed", error.message);
  }
  // As on Fission, a stray exception does not end the calls that share the process.
  process.on("uncaughtException", (error) => console.error("Uncaught exception:", error));
  report("loaded");
}

/** Importing one of Node's own modules sets up all that it exports, even what `require` leaves for later. */
const ADAPTERS_IMPORTS = [
  "async_hooks",
  "child_process",
  "crypto",
  "diagnostics_channel",
  "fs",
  "module",
  "path",
  "stream/consumers",
  "url",
  "util",
  "vm",
];

/** The first imports start a loader and a lexer: better now than while a caller waits. */
async function warmModuleLoader(): Promise<void> {
  const stem = join(tmpdir(), `warm-${process.pid}`);
  const imports = [...ADAPTERS_IMPORTS.map((name) => `node:${name}`), pathToFileURL(`${stem}.cjs`).href];
  writeFileSync(`${stem}.cjs`, "exports.warm = true;");
  writeFileSync(`${stem}.mjs`, imports.map((name) => `await import(${JSON.stringify(name)});`).join(""));
  await importFile(`${stem}.mjs`);
  for (const extension of ["cjs", "mjs"]) rmSync(`${stem}.${extension}`);
}

let received = "";
control.setEncoding("utf8").on("data", (text: string) => {
  received += text;
  if (received.endsWith("\n")) void specialise(JSON.parse(received));
});
control.on("close", () => process.exit());

const server = createExpressServer((request, response) => invoke(handler, { request, response }));
server.listen({ path: process.argv[2], backlog: 4096 }, async () => {
  await warmModuleLoader();
  warmAdapter();
  restoreFlags();
  report("ready");
});
