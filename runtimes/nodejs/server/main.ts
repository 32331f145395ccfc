// A generic process until its control pipe names a function, which it then serves for life.
import { rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { EntrypointError, loadHandler } from "./entrypoint.ts";
import { createExpressServer } from "./express-server.ts";
import { type Handler, invoke } from "./invoke.ts";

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

/** The first import of a CommonJS file starts a loader and a lexer: better now than while a caller waits. */
async function warmModuleLoader(): Promise<void> {
  const file = join(tmpdir(), `warm-${process.pid}.cjs`);
  writeFileSync(file, "exports.warm = true;");
  await import(pathToFileURL(file).href);
  rmSync(file);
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
  report("ready");
});
