import { expect, test } from "bun:test";
import { BARE_FAILURE } from "#languages/driver.suite.ts";
import { drive, serve } from "#runtimes/nodejs/adapter/driver.suite.ts";

function call(handler: string) {
  return drive(
    { "index.js": `const { Readable } = require("stream"); module.exports = ${handler}` },
    { path: "/?q=1" },
  );
}

test.each([
  ["async ({ request }) => ({ status: 201, body: request.query })", 201, '{"q":"1"}'],
  ['() => ({ body: "a" })', 200, "a"],
  ["() => ({ status: 204 })", 204, ""],
  ['() => ({ status: 202, body: "a", extra: 1 })', 202, "a"],
  ['() => ({ status: 404, reason: "a" })', 404, '{"status":404,"reason":"a"}'],
  ['() => ({ status: "ok" })', 200, '{"status":"ok"}'],
  ['() => ({ title: "a", body: "b" })', 200, '{"title":"a","body":"b"}'],
  ["() => [1]", 200, "[1]"],
  ["() => 404", 200, "404"],
  ['() => Buffer.from("a")', 200, "a"],
  ['() => ({ body: Readable.from(["a", "b"]) })', 200, "ab"],
  ["(context = {}) => context.request.method", 200, "GET"],
  ["async () => {}", 200, ""],
  ["({ response }) => { response.status(202) }", 202, ""],
  ['({ response }) => { response.status(201).send("a") }', 201, "a"],
  ["({ response }) => response.json(1)", 200, "1"],
  ['({ response }) => { Readable.from(["a"]).pipe(response) }', 200, "a"],
  ['({ response }) => { response.write("a"); setImmediate(() => response.end("b")) }', 200, "ab"],
  ['(context, done) => setTimeout(() => done(201, "a"))', 201, "a"],
  ['async (context, done) => { setTimeout(() => done(201, "a")) }', 201, "a"],
  ['(context, done) => { done(null, "a"); done(500, "b") }', 200, "a"],
  ['async (context, unused) => ({ body: "a" })', 200, "a"],
  ['async (context, unused) => "a"', 200, "a"],
])("%s answers %d %s", async (handler, status, body) => {
  expect((await call(handler)).reply).toMatchObject({ status, body });
});

test("an envelope's headers are sent", async () => {
  const { reply } = await call('() => ({ body: "a", headers: { "X-A": "1" } })');
  expect(reply.headers["x-a"]).toBe("1");
});

test.each([
  '({ response }) => { response.set("x-a", "1"); throw new Error("secret") }',
  'async () => { throw new Error("secret") }',
  'async (context, done) => { throw new Error("secret") }',
  '() => ({ toJSON() { throw new Error("secret") } })',
  '() => new Readable({ read() { this.destroy(new Error("secret")) } })',
])("%s gives a bare 500 and logs the stack", async (handler) => {
  const { reply, stderr } = await call(handler);
  expect(reply).toMatchObject(BARE_FAILURE);
  expect(reply.headers["x-a"]).toBeUndefined();
  expect(stderr).toMatch(/secret[\s\S]*index\.js:1/);
});

test("an answer that fails half-way is broken off", async () => {
  const { reply } = await call(
    'async ({ response }) => { await new Promise((sent) => response.write("a", sent)); throw 1 }',
  );
  expect(reply.body).toBe("(broken off)");
});

test("a body too large to hold is left in the stream, and rawBody says so", async () => {
  await using served = await serve(`module.exports = async ({ request }) => {
    let size = 0;
    for await (const chunk of request) size += chunk.length;
    try { request.rawBody } catch ({ message }) { return [size, message] }
  }`);
  const reply = await served.call("/", { body: new Uint8Array(20_000_000) });
  expect(reply.json()).toEqual([20_000_000, expect.stringContaining("memory_mb")]);
});
