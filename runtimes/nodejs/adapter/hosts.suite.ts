// Starts the adapter in each of the servers that load it.
import { writeFileSync } from "node:fs";
import type { RequestOptions } from "node:http";
import { join } from "node:path";
import { Child } from "#backends/local/sandbox/child.ts";
import { readLines } from "#backends/local/sandbox/output.ts";
import { PORT, TASK_FOLDER } from "#backends/pods/contract.ts";
import { LAUNCHER, NODE_OPTIONS, writeServerFiles } from "#languages/nodejs/server-files.ts";
import { bundled } from "#support/bundled.ts";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";

export const hostNames = ["local", "pods", "fission"] as const;
export type HostName = (typeof hostNames)[number];

export interface Launch {
  folder: string;
  env: Record<string, string>;
  onLine: (stream: string, line: string) => void;
}

export interface RunningHost {
  child: Child;
  address: RequestOptions;
}

/**
 * What the adapter relies on in Fission's server: an Express app that parses bodies, loads a function on request, and
 * hands it WebSockets. `FISSION_NODE_SERVER` names upstream's own `server.js`, to run in its place.
 */
const STOCK_SERVER = `
  const express = require("express");
  let handler;
  const app = express().use(express.json({ limit: "1mb" }));
  app.post("/v2/specialize", async ({ body }, response) => {
    ({ handler } = await import(require("url").pathToFileURL(body.filepath + "/sless_adapter.mjs")));
    response.sendStatus(202);
  });
  app.use((request, response) => handler({ request, response }, () => {}));
  process.on("uncaughtException", console.error);
  app.listen(process.argv[3], "127.0.0.1").on("upgrade", (request, socket) => {
    socket.write("HTTP/1.1 101 Switching Protocols\\r\\nconnection: upgrade\\r\\nupgrade: websocket\\r\\n\\r\\n");
    handler({ send: (text) => socket.write(text) }, new Set());
  });
`;

const servers = scratchDirectory({ "stock.cjs": STOCK_SERVER });
let localServer: Promise<void> | undefined;
let imageServer: string | undefined;

function node(command: string[], { env, onLine }: Launch, variables = {}): Child {
  const path = { PATH: process.env.PATH ?? "", TMPDIR: scratchDirectory() };
  return new Child(["node", ...command], {
    cwd: scratchDirectory(),
    env: { ...path, ...env, ...variables },
    onLine,
  });
}

export const hosts: Record<HostName, (launch: Launch) => Promise<RunningHost>> = {
  async local(launch) {
    const socketPath = join(scratchDirectory(), "http.sock");
    localServer ??= writeServerFiles(servers, Bun.which("node"));
    await localServer;
    const child = node([...NODE_OPTIONS, join(servers, LAUNCHER), socketPath], launch);
    const order = { path: launch.folder, entrypoint: "sless_adapter.handler", env: {} };
    await new Promise((loaded, failed) => {
      readLines(child.control, (line) =>
        line.includes("ready") ? child.control.write(`${JSON.stringify(order)}\n`) : loaded(line),
      );
      void child.exited.then(({ description }) => failed(new Error(`The server ended: ${description}`)));
    });
    return { child, address: { socketPath } };
  },

  async pods(launch) {
    const [port] = freePorts(1);
    imageServer ??= bundled(join(repositoryRoot, "runtimes/nodejs/image/server.ts"), "--target=node");
    const file = join(scratchDirectory(), "server.mjs");
    const text = imageServer
      .replace(`"${TASK_FOLDER}"`, JSON.stringify(launch.folder))
      .replace(`port = ${PORT}`, `port = ${port}`)
      .replace('"/dev/termination-log"', JSON.stringify(`${file}.log`));
    writeFileSync(file, text);
    const child = node([file], launch);

    if (!launch.env.SLESS_EVENT) await eventually(() => fetch(`http://127.0.0.1:${port}/health`));
    return { child, address: { host: "127.0.0.1", port } };
  },

  async fission(launch) {
    const [port] = freePorts(1);
    const server = process.env.FISSION_NODE_SERVER ?? join(servers, "stock.cjs");
    const child = node([server, "--port", String(port)], launch, {
      NODE_PATH: join(repositoryRoot, "node_modules"),
    });
    await eventually(() =>
      fetch(`http://127.0.0.1:${port}/v2/specialize`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ filepath: launch.folder, functionName: "sless_adapter.handler" }),
      }),
    );
    return { child, address: { host: "127.0.0.1", port } };
  },
};
