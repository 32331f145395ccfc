// The base image's server. With SLESS_EVENT set it calls the function once, prints the result, and ends.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, Server } from "node:net";
import { json, raw, text as textParser, urlencoded } from "body-parser";
import type * as contract from "#backends/pods/contract.ts";
import type { PRIVATE_HOST_VARIABLE } from "#languages/adapter.ts";
import { type App, offerHost } from "#runtimes/nodejs/host.ts";
import { messageClasses, usePrototypesFor } from "#runtimes/nodejs/server/express-messages.ts";
import { callOnce } from "./call-once.ts";

const port: typeof contract.PORT = 8080;
const folder: typeof contract.TASK_FOLDER = "/var/task";
const callHeader: typeof contract.CALL_HEADER = "x-sless-call";
const reportMark: typeof contract.REPORT_MARK = "\x1esless-loaded ";
const reportVariable: typeof contract.REPORT_VARIABLE = "SLESS_REPORT_LOAD";
const privateHostVariable: typeof PRIVATE_HOST_VARIABLE = "SLESS_PRIVATE_HOST";

/** Gateways take a moment to learn that a pod is leaving. */
const LINGER_MS = 3000;
/** What the code's own SIGTERM listeners get, once the calls have ended. */
const SHUTDOWN_MS = 3000;

const { SLESS_EVENT: event, SLESS_FUNCTION: ownName, [reportVariable]: reportsLoad } = process.env;
delete process.env.SLESS_EVENT;
process.env[privateHostVariable] = "1";

// The adapter replaces this method, to keep the code's own servers from binding.
const { listen } = Server.prototype;
let app!: App;
offerHost({
  parsers: { json, raw, text: textParser, urlencoded },
  serve(adapted) {
    app = adapted;
    usePrototypesFor(app);
  },
});
const { report }: typeof import("#runtimes/nodejs/adapter/main.ts") = await import(
  `${folder}/sless_adapter.mjs`
);
if (report.error) {
  writeFileSync("/dev/termination-log", JSON.stringify(report.error));
  process.exit(1);
}
// The code may have left a line of its own unfinished.
if (reportsLoad) process.stdout.write(`\n${reportMark}${JSON.stringify(report)}\n`);
// A stray exception must not end the calls that share the process.
process.on("uncaughtException", (error) => console.error("Uncaught exception:", error));

const options = { ...messageClasses, maxHeaderSize: 65_536, keepAliveTimeout: 0 };
const server = createServer(options, (request, response) => {
  const called = request.headers[callHeader];
  delete request.headers[callHeader];
  if (!called && request.url === "/health") response.end("ok");
  else if (called && called !== ownName) response.writeHead(421, { connection: "close" }).end();
  else app.listener(request, response);
});
if (app.upgrade)
  server.on("upgrade", (request, socket, head) => {
    if (request.headers[callHeader] === ownName) app.upgrade?.(request, socket, head);
    else socket.end("HTTP/1.1 421 Misdirected Request\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
  });

async function runOnce(event: string): Promise<void> {
  await once(listen.call(server, { port: 0, host: "127.0.0.1" }), "listening");
  const { port } = server.address() as AddressInfo;
  process.stdout.write(await callOnce({ host: "127.0.0.1", port }, event, app.settled), () => process.exit());
}

/** An app's own listeners would close its connections, or exit, while calls still arrive. So they run last. */
function stopOnSigterm(): void {
  const ownListeners = process.listeners("SIGTERM");
  process.removeAllListeners("SIGTERM");
  const finish = async (): Promise<void> => {
    await app.settled?.();
    setTimeout(() => process.exit(), ownListeners.length > 0 ? SHUTDOWN_MS : 0);
    for (const listener of ownListeners) listener("SIGTERM");
  };
  process.on("SIGTERM", () =>
    setTimeout(() => {
      server.close(finish);
      setInterval(() => server.closeIdleConnections(), 100);
    }, LINGER_MS),
  );
}

if (event === undefined) {
  listen.call(server, { port });
  stopOnSigterm();
} else await runOnce(event);
