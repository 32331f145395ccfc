import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import Stripe from "stripe";
import { serve } from "#runtimes/nodejs/adapter/driver.suite.ts";
import { eventually } from "#test/eventually.ts";
import type { Tree } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";

const EXPRESS =
  'const express = require("express");\nconst app = express();\napp.get("/a", (req, res) => res.send("ok"));\n';
const FASTIFY =
  'const app = require("fastify")(); app.register(async (part) => part.get("/a", async () => "ok"));';
const KOA = 'const app = new (require("koa"))().use((ctx) => { ctx.body = ctx.request.method && "ok" });';
const SERVER = 'const server = require("http").createServer((req, res) => res.end("ok"));';
const LATER = 'require("timers/promises").setTimeout(100)';

test.each<Tree | string>([
  `${EXPRESS} module.exports = app`,
  `${EXPRESS} module.exports = { app }`,
  `${EXPRESS} module.exports = ${LATER}.then(() => app)`,
  `${EXPRESS} app.listen(process.env.PORT)`,
  `${EXPRESS} require("timers/promises").setTimeout(800).then(() => app.listen(80, "203.0.113.1"))`,
  `${EXPRESS} if (require.main === module) app.listen(80)`,
  `${EXPRESS} function main() { app.listen(80) }\nexports.main = main; main()`,
  `const app = require("express")();\nmodule.exports = app;
   if (require.main === module) ${LATER}.then(() => app.get("/a", (req, res) => res.send("ok")).listen(80))`,
  'module.exports = require("express").Router().get("/a", (req, res) => res.send("ok"))',
  `${FASTIFY} module.exports = app`,
  `${FASTIFY} app.listen({ port: 3000 }, (error) => error && process.exit(1))`,
  'import Fastify from "fastify"; await Fastify().get("/a", async () => "ok").listen({ port: 3000 })',
  `${KOA} module.exports = app`,
  `${KOA} module.exports = app.callback()`,
  `${KOA} app.listen(3000)`,
  `${SERVER} module.exports = server`,
  `${SERVER} server.listen("/run/app.sock")`,
  `import { Hono } from "hono"; import { serve } from "@hono/node-server"; import { fileURLToPath } from "url";
   if (process.argv[1] === fileURLToPath(import.meta.url)) serve(new Hono().get("/a", (c) => c.text("ok")))`,
  {
    "package.json": '{ "scripts": { "start": "node ./bin/www" } }',
    "app.js": 'const app = require("express")();\nmodule.exports = app;',
    "bin/www": '#!/usr/bin/env node\nrequire("../app").get("/a", (req, res) => res.send("ok")).listen(3000)',
  },
])("%j answers", async (code) => {
  await using served = await serve(code);
  expect(await served.probe()).toEqual({ version: "v7", style: "http" });
  expect(await served.call("/a")).toMatchObject({ status: 200, body: "ok" });
});

test("an Express app has its async route, its static folder, its uploads and its own /healthz", async () => {
  await using served = await serve({
    "public/a.txt": "0123456789",
    "index.js": `${EXPRESS} app.use(express.static("public"));
      app.get("/healthz", async (req, res) => { await ${LATER}; res.sendStatus(503) });
      app.post("/upload", express.raw({ type: "*/*", limit: "5mb" }), (req, res) => res.send(req.body));
      app.listen(3000);`,
  });
  expect(await served.call("/a.txt", { headers: { range: "bytes=2-4" } })).toMatchObject({
    status: 206,
    body: "234",
  });
  expect((await served.call("/healthz")).status).toBe(503);
  const body = randomBytes(3_000_000);
  const { bytes } = await served.call("/upload", { headers: { "content-type": "image/png" }, body });
  expect(bytes.equals(body)).toBe(true);
});

test.each([
  `${EXPRESS} app.post("/", express.raw({ type: "application/json" }), (req, res) => res.send(check(req.body, req))).listen(80)`,
  "module.exports = ({ request }) => check(request.rawBody, request)",
])("Stripe's signature holds in %j", async (code) => {
  await using served = await serve(`const check = (body, { headers }) =>
    require("stripe").webhooks.constructEvent(body, headers["stripe-signature"], "secret").type;\n${code}`);
  const payload = '{\n "id": 9007199254740993, "type": "paid" }';
  const signature = await Stripe.webhooks.generateTestHeaderStringAsync({ payload, secret: "secret" });
  const headers = { "content-type": "application/json", "stripe-signature": signature };
  expect((await served.call("/", { headers, body: payload })).body).toBe("paid");
});

test("a bare function has Express's query and body, and can still read the stream", async () => {
  await using served = await serve(`module.exports = (req, res) => {
    let text = "";
    req.on("data", (chunk) => { text += chunk }).on("end", () => res.status(201).json([req.query, req.body, text]));
  }`);
  const reply = await served.call("/?a=1", {
    headers: { "content-type": "application/json" },
    body: "[ 2 ]",
  });
  expect([reply.status, reply.json()]).toEqual([201, [{ a: "1" }, [2], "[ 2 ]"]]);
  expect((await served.call()).json()).toEqual([{}, {}, ""]);
});

test.each([
  'module.exports = async (req, res) => { res.setHeader("a", "1"); throw new Error("secret") }',
  'require("http").createServer(async () => { throw new Error("secret") }).listen(80)',
])("%s gives a bare 500", async (code) => {
  await using served = await serve(code);
  expect(await served.call()).toMatchObject({ status: 500, body: "Internal Server Error" });
  await eventually(() => expect(served.log()).toContain("secret"));
});

test("a server is told that it listens, binds nothing, and one that no call reaches is named", async () => {
  const [port] = freePorts(1);
  await using served = await serve(
    `const { createServer } = require("http"), told = [];
    createServer(() => {}).listen(9090);
    const server = createServer((req, res) => res.end(JSON.stringify([told, server.listening, server.address()])));
    server.listen(process.env.PORT, "127.0.0.1", () => told.push("callback")).on("listening", () => told.push("event"));`,
    { env: { PORT: String(port) } },
  );
  expect((await served.call()).json()).toEqual([
    ["callback", "event"],
    true,
    { address: "127.0.0.1", family: "IPv4", port },
  ]);
  expect((await served.probe()).warnings).toEqual([expect.stringContaining("server on 9090")]);
  await expect(fetch(`http://127.0.0.1:${port}`)).rejects.toThrow();
});

test("a plain handler's own server binds, and the part that it runs by hand does not run", async () => {
  await using served = await serve(`${SERVER} server.listen(0, "127.0.0.1");
    module.exports = async () => [process.env.PORT, await (await fetch("http://127.0.0.1:" + server.address().port)).text()];
    if (require.main === module) process.exit(1);`);
  expect((await served.call()).json()).toEqual([null, "ok"]);
});

test.each([
  [`${LATER}.then(() => {\nthrow new Error("no database") }).then(() => app.listen(80))`, "no database"],
  [`${LATER}.then(() =>\nprocess.exit(1))`, "process.exit(1)"],
])("%j is a load error", async (code, message) => {
  await using served = await serve(code);
  expect((await served.probe()).error).toMatchObject({
    message: expect.stringContaining(message),
    file: "index.js",
    line: 2,
  });
});

test("what a start script asks of Node, and is not done, is named", async () => {
  const start = "MODE=live node -r ./trace.js --enable-source-maps index.js";
  await using served = await serve({
    "package.json": JSON.stringify({ scripts: { start } }),
    "index.js": `${EXPRESS} app.listen(80)`,
  });
  expect((await served.probe()).warnings).toEqual([
    expect.stringContaining("without MODE=live, -r ./trace.js."),
  ]);
});
