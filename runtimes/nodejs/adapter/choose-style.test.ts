import { expect, test } from "bun:test";
import { type Setup, serve } from "./driver.suite.ts";

const LAMBDA = 'exports.handler = async (event) => ({ statusCode: 401, body: "no" })';
const EXPRESS = 'module.exports = require("express")().get("/", (req, res) => res.send("app"))';
const FETCH = 'export default { fetch: () => new Response("app") }';

test.each<[string, Setup, string, number, string, string?]>([
  [LAMBDA, {}, "lambda", 401, "no"],
  ['exports.handler = (event, context) => ({ body: "x" })', {}, "yandex", 200, "x"],
  ['module.exports = (context, unused) => ({ body: "x" })', {}, "fission", 200, "x"],
  [
    'module.exports = () => ({ id: 1, status: 404, title: "t" })',
    {},
    "fission",
    404,
    '{"id":1,"status":404,"title":"t"}',
  ],
  ["module.exports = () => Response.json({ a: 1 }, { status: 201 })", {}, "fission", 201, '{"a":1}'],
  [`module.exports = () => JSON.parse('{"statusCode":401,"body":"no"}')`, {}, "fission", 401, "no"],
  [
    `module.exports = (context) => JSON.parse('{"statusCode":401,"body":"no"}')`,
    {},
    "fission",
    200,
    '{"statusCode":401,"body":"no"}',
  ],
  [LAMBDA, { style: "fission" }, "fission", 200, '{"statusCode":401,"body":"no"}'],
  [
    'export default new Proxy({ routes: [], fetch: () => new Response("a") }, { get: (own, name) => own[name] ?? (() => {}) })',
    {},
    "fetch",
    200,
    "a",
  ],
  ['exports.helloWorld = (req, res) => res.send("a")', {}, "http", 200, "a"],
  ['export const lambdaHandler = async (event) => ({ statusCode: 201, body: "a" })', {}, "lambda", 201, "a"],
  ["exports.handler = async (event) => 1", {}, "fission", 200, "1", '"lambda". Set handler_style'],

  [
    "exports.handler = () => 1; exports.handle = (event) => event.body ?? 2",
    { convention: "event" },
    "event",
    200,
    "2",
  ],
  [
    LAMBDA,
    { convention: "event" },
    "event",
    200,
    '{"statusCode":401,"body":"no"}',
    '"lambda". Set handler_style',
  ],
  [LAMBDA, { convention: "event", style: "lambda" }, "lambda", 401, "no"],
  [
    "exports.handle = (req, res) => res.end()",
    { convention: "event" },
    "event",
    500,
    '{"error":"The function failed."}',
    '"http"',
  ],
  ["exports.handle = (req, res) => res.method", { convention: "event" }, "event", 200, '"GET"'],
  [EXPRESS, { convention: "event", entrypoint: "index.js.handle" }, "http", 200, "app"],
  [FETCH, { convention: "event" }, "fetch", 200, "app"],
])("%s with %j is %s", async (code, setup, ...[style, status, body, warning]) => {
  await using served = await serve(code, setup);
  const warnings = warning ? { warnings: [expect.stringContaining(warning)] } : {};
  expect<unknown>(await served.probe()).toEqual({ version: "v7", style, ...warnings });
  expect(await served.call()).toMatchObject({ status, body });
});

test("a handler is judged by the other files that it passes its event to", async () => {
  await using served = await serve({
    "index.js": 'exports.handler = (event) => require("./route.js")(event)',
    "route.js": "module.exports = ({ rawPath }) => ({ statusCode: 201, body: rawPath })",
  });
  expect(await served.call("/a")).toMatchObject({ status: 201, body: "/a" });
});

test("an event's context keeps the raw body out of what it shows", async () => {
  await using served = await serve("exports.handle = (event, context) => Object.keys(context)", {
    convention: "event",
  });
  expect((await served.call("/", { body: "{}" })).json()).toEqual(["method", "path", "query", "headers"]);
});

test.each<[string, Setup, string]>([
  [
    "module.exports = class {}",
    {},
    "index.js exports a class, which no handler style can call. Export a function",
  ],
  ["export default async function* () {}", {}, "exports a generator"],
  [
    "exports.port = 1",
    {},
    "no server began to listen as it loaded. It exports: port (not a function). Export a",
  ],
  [
    EXPRESS,
    { style: "lambda" },
    'index.js has an app, but handler_style is "lambda", which calls a function (event',
  ],
  [FETCH, { style: "http" }, 'set handler_style to "fetch"'],
  [LAMBDA, { style: "http" }, 'has a function (event), but handler_style is "http"'],
  ["module.exports = (req, res) => res.end()", { style: "fetch" }, 'set handler_style to "http"'],
  [
    'require("http").createServer(() => {}).listen(80)',
    { style: "fission" },
    "index.js has an HTTP server, but",
  ],
])("%s with %j does not load", async (code, setup, message) => {
  await using served = await serve(code, setup);
  expect((await served.probe()).error).toEqual({
    kind: "entrypoint",
    message: expect.stringContaining(message),
  });
});
