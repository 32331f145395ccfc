// Takes over from Fission's stock server, which has loaded the adapter as its function.
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { createRequire } from "node:module";
import { Server as NetServer } from "node:net";
import { resolve } from "node:path";
import type { Express } from "express";
import type { App, Host, Listener } from "#runtimes/nodejs/host.ts";
import { bytesOf } from "./body.ts";
import { guarded } from "./failure.ts";
import { splitUrl } from "./forwarding.ts";
import { holdAnswer } from "./held-answer.ts";
import { root } from "./own-files.ts";
import { hasMethods } from "./values.ts";

/** Nothing, unless the process is as the stock image's: one listening server, whose listener is Express. */
export function findFissionHost(): Host | undefined {
  const handles: unknown[] = Reflect.get(process, "_getActiveHandles")?.call(process) ?? [];
  const servers = handles.filter(
    (handle): handle is Server => handle instanceof NetServer && expressOf(handle) !== undefined,
  );
  const [server] = servers;
  const express = server && expressOf(server);
  const program = process.argv[1];
  if (!server || !express || !program || servers.length > 1) return undefined;
  try {
    const parsers = createRequire(program)("express");
    if (!hasMethods(parsers, "json", "raw", "text", "urlencoded")) return undefined;
    // The one proxy is Fission's router.
    return { parsers, proxies: 1, serve: (app) => takeOver(server, express, app) };
  } catch {
    return undefined;
  }
}

function expressOf(server: NetServer): Express | undefined {
  const [listener] = server.listeners("request") as Express[];
  return listener?.request && listener.response ? listener : undefined;
}

function takeOver(server: Server, express: Express, app: App): void {
  const listener = app.usesExpress ? withMethodsOf(express, app.listener) : app.listener;
  server.removeAllListeners("request").on("request", (request, response) => {
    holdAnswer(request);
    if (isFromFetcher(request)) void guarded(response, () => answerFetcher(request, response));
    else listener(request, response);
  });
  // The stock server's own listener hands WebSockets to the adapter's `handler`, as the `fission` style needs.
  if (!app.stockHandler) server.removeAllListeners("upgrade");
  if (app.upgrade) server.on("upgrade", app.upgrade);
}

function withMethodsOf(express: Express, listener: Listener): Listener {
  // Express 4 sets `query` in its router.
  const parseQuery = "query" in express.request ? undefined : express.get("query parser fn");
  return (request, response) => {
    Object.setPrototypeOf(request, express.request);
    Object.setPrototypeOf(response, express.response);
    if (parseQuery) Reflect.set(request, "query", parseQuery(splitUrl(request.url)[1].slice(1)));
    listener(request, response);
  };
}

/** The router names the function in every call, so a caller's own `/specialize` reaches the code. */
function isFromFetcher({ method, url, headers }: IncomingMessage): boolean {
  return (
    method === "POST" &&
    (url === "/v2/specialize" || url === "/specialize") &&
    !headers["x-fission-function-name"]
  );
}

/** A fetcher that has restarted asks again for the code that is loaded. No other code can be loaded. */
async function answerFetcher(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { filepath = root } = JSON.parse((await bytesOf(request)).toString() || "{}");
  if (resolve(filepath) === root) response.writeHead(202).end();
  else response.writeHead(400).end("This container already serves another function.");
}
