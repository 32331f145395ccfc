// The base image's server. With SLESS_EVENT set it calls the function once, prints the result, and ends.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { ERROR_HEADER } from "#fission/adapter.ts";
import type * as contract from "#operator/drivers/pods/contract.ts";

const port: typeof contract.PORT = 8080;
const folder: typeof contract.TASK_FOLDER = "/var/task";
const callHeader: typeof contract.CALL_HEADER = "x-sless-call";
const resultMark: typeof contract.RESULT_MARK = "\x1esless-result ";
const errorHeader: typeof ERROR_HEADER = "x-sless-error";

/** Gateways take a moment to learn that a pod is leaving. */
const LINGER_MS = 3000;
const LONGEST_RESULT = 64 * 1024;

const { SLESS_EVENT: event, SLESS_FUNCTION: ownName } = process.env;
delete process.env.SLESS_EVENT;

const adapter: typeof import("#runtimes/nodejs/adapter/main.ts") = await import(
  `${folder}/sless_adapter.mjs`
);
if (adapter.loadError) {
  writeFileSync("/dev/termination-log", JSON.stringify(adapter.loadError));
  process.exit(1);
}
// A stray exception must not end the calls that share the process.
process.on("uncaughtException", (error) => console.error("Uncaught exception:", error));

const server = createServer({ maxHeaderSize: 65_536, keepAliveTimeout: 0 }, (request, response) => {
  const called = request.headers[callHeader];
  delete request.headers[callHeader];
  if (!called && request.url === "/health") response.end("ok");
  else if (called && called !== ownName) response.writeHead(421, { connection: "close" }).end();
  else adapter.handler({ request, response }, (status = 200, body) => response.writeHead(status).end(body));
});

async function runOnce(body: Buffer): Promise<void> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const started = performance.now();
  const headers = { "content-type": "application/json" };
  const call = request({
    host: "127.0.0.1",
    port: (server.address() as AddressInfo).port,
    method: "POST",
    headers,
  });
  const [answer] = await once(call.end(body), "response");
  const result: contract.RunResult = {
    status: answer.statusCode,
    body: (await text(answer)).slice(0, LONGEST_RESULT + 1),
    error: answer.headers[errorHeader],
    durationMs: performance.now() - started,
  };
  process.stdout.write(`${resultMark}${JSON.stringify(result)}\n`, () => process.exit());
}

if (event === undefined) {
  server.listen(port);
  process.on("SIGTERM", () =>
    setTimeout(() => {
      server.close(() => process.exit());
      setInterval(() => server.closeIdleConnections(), 100);
    }, LINGER_MS),
  );
} else await runOnce(Buffer.from(event, "base64"));
