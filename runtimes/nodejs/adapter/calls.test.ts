// The adapter with frameworks and loggers, and behind the runners of a cluster.
import { expect, test } from "bun:test";
import { InternalRouter } from "#backends/fission/cluster/internal-router.ts";
import { callPod } from "#backends/pods/call-pod.ts";
import { CALL_HEADER } from "#backends/pods/contract.ts";
import { INVOKER_HEADER, THROWN_HEADER, WORKING_HEADER } from "#languages/adapter.ts";
import { eventually } from "#test/eventually.ts";
import { serve } from "./driver.suite.ts";

const asInvoker = { headers: { [INVOKER_HEADER]: "key", "x-request-id": "r1" } };
const BOOM = `const boom = () => { throw new Error("Boom"); };`;

test.each([
  ["Express", `module.exports = require("express")().get("/", boom);`],
  [
    "Express with a handler of errors",
    `require("express")().get("/", boom).use((e, req, res, next) => res.status(500).end()).listen(3000);`,
  ],
  ["Fastify", `require("fastify")().get("/", boom).listen({ port: 3000 });`],
  ["Koa", `module.exports = new (require("koa"))().use(boom);`],
  ["Hono", `module.exports = new (require("hono").Hono)().get("/", boom);`],
])("%s answers for a route that throws, and only the invoker learns why", async (_, code) => {
  await using served = await serve(BOOM + code, { invokerKey: "key" });
  const [told, plain] = [await served.call("/", asInvoker), await served.call()];
  expect([told.status, told.headers[THROWN_HEADER]]).toEqual([500, "Error%3A%20Boom"]);
  expect([plain.status, plain.headers[THROWN_HEADER], plain.body]).toEqual([500, undefined, told.body]);
});

test("the stack that a failure logs has the user's frames and the error's fields, and no frame of ours", async () => {
  await using served = await serve(
    'function boom() { throw Object.assign(new Error("100%s"), { code: "E" }); }\nmodule.exports = (req, res) => res.end(boom());',
  );
  await served.call();
  await eventually(() => expect(served.log()).toContain("code: 'E'"));
  expect(served.log()).toMatch(/Error: 100%s\n.* at boom .*:1:\d+\)\n.* at .*:2:\d+\)? \{\n/);
});

test("an Express route that goes on after its answer tells of that, and no route sees the key", async () => {
  const code = `const express = require("express");
    module.exports = express()
      .get("/now", async (req, res) => { if (!req.url) return res.end(); await 1; res.json([req.headers, req.rawHeaders]); })
      .use(express.Router().get("/later", async (req, res) => { res.sendStatus(202); await 1; }));`;
  await using served = await serve(code, { invokerKey: "key" });
  const [now, later] = [await served.call("/now", asInvoker), await served.call("/later", asInvoker)];
  expect([now.headers[WORKING_HEADER], later.headers[WORKING_HEADER]]).toEqual([
    undefined,
    expect.any(String),
  ]);
  expect(now.body).toContain("r1");
  expect(now.body).not.toContain(INVOKER_HEADER);
});

test("pino's lines and those of a request's events are marked, but not a batch of lines", async () => {
  await using served = await serve(
    `const pino = require("pino"), options = { base: null, timestamp: false };
    const loggers = [pino(options), pino(options, pino.destination({ dest: 1, sync: true }))];
    require("http").createServer((req, res) => req.resume().on("end", () => {
      loggers.forEach((log, index) => log.info("pino " + index));
      require("fs").writeSync(1, "a\\nb\\n");
      res.end();
    })).listen(3000);`,
  );
  await served.call("/", { ...asInvoker, body: "x".repeat(200_000) });
  const marked = [0, 1].map((index) => `\x1e[v/v7 out r1] {"level":30,"msg":"pino ${index}"}`);
  await eventually(() => expect(served.log().split("\n")).toEqual(["\x1e[v/v7]", ...marked, "a", "b"]));
});

const WORKER = `module.exports = ({ request: { url }, waitUntil }) => {
  if (url.endsWith("throw")) throw new Error("Boom");
  waitUntil(new Promise((_, reject) => url.endsWith("late") && setTimeout(reject, 20, new Error("late"))));
  return "ok";
};`;

test.each(["pods", "fission"] as const)(
  "the runner for %s learns of exceptions and of later work",
  async (host) => {
    await using served = await serve(WORKER, { host, invokerKey: "key", hostEnv: { SLESS_FUNCTION: "n/f" } });
    const port = Number(served.address.port);
    const router = new InternalRouter({
      publicUrl: `http://127.0.0.1:${port}`,
      diagnose: async () => undefined,
    });
    const call = (path: string, timeoutMs = 60_000) => {
      const request = { method: "GET", path, headers: new Map([[CALL_HEADER, "n/f"]]) };
      return host === "pods"
        ? callPod({ address: "127.0.0.1", port }, request, timeoutMs)
        : router.call({ namespace: "n", name: "f" }, { ...request, adapter: { key: "key", timeoutMs } });
    };
    const threw = await call("/throw");
    expect([threw.thrown, threw.failure, threw.response.headers.has(THROWN_HEADER)]).toEqual([
      "Error: Boom",
      undefined,
      false,
    ]);
    expect(await (await call("/late")).settled).toBe("The work after the answer failed: Error: late");
    expect(await (await call("/endless", 1000)).settled).toMatch(/time.*out.* 1 ?s/);
  },
);
