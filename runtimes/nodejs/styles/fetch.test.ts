import { expect, test } from "bun:test";
import { once } from "node:events";
import { gzipSync } from "node:zlib";
import { serve } from "#runtimes/nodejs/adapter/driver.suite.ts";
import { eventually } from "#test/eventually.ts";

test("a Hono app gets the caller's URL and the variables, and sets several cookies", async () => {
  await using served = await serve(
    `import { Hono } from "hono";
    export default new Hono().put("/a", async (c) => {
      for (const cookie of ["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2"]) c.header("set-cookie", cookie, { append: true });
      return c.json([c.req.url, c.env.WORD, await c.req.text()], 201);
    });`,
    { env: { WORD: "word" } },
  );
  const headers = { "x-forwarded-host": "shop.example", "x-forwarded-proto": "https" };
  const reply = await served.call("/a?b=1", { method: "PUT", headers, body: "sent" });
  expect([reply.status, reply.json()]).toEqual([201, ["https://shop.example/a?b=1", "word", "sent"]]);
  expect(reply.headers["set-cookie"]).toEqual(["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2"]);
  expect(reply.headers["content-length"]).toBe(String(reply.bytes.length));
  expect((await served.call("/gone")).status).toBe(404);
});

test("a stream is sent as it comes, and is cancelled and aborted when the caller leaves", async () => {
  await using served = await serve(`export default { fetch({ signal }) {
    signal.onabort = () => console.log("aborted");
    const start = (controller) => controller.enqueue(Buffer.from("first"));
    return new Response(new ReadableStream({ start, cancel: () => console.log("cancelled") }));
  } }`);
  const answer = await served.open();
  expect(String(await once(answer, "data"))).toBe("first");
  answer.destroy();
  await eventually(() => expect(served.log().split("\n")).toContainValues(["aborted", "cancelled"]));
});

test("a response that is passed on from fetch is not labelled as still compressed", async () => {
  using origin = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response(gzipSync("unpacked"), { headers: { "content-encoding": "gzip" } }),
  });
  await using served = await serve(`export default { fetch: () => fetch("${origin.url}") }`);
  const { body, headers } = await served.call();
  expect([body, headers["content-encoding"]]).toEqual(["unpacked", undefined]);
});

test.each([
  ['() => "text"', 500, "Internal Server Error", "Return a Response"],
  ['() => { throw new Error("secret") }', 500, "Internal Server Error", "secret"],
  [
    '(r, e, c) => (c.waitUntil(Promise.reject(new Error("secret"))), new Response("ok"))',
    200,
    "ok",
    "secret",
  ],
  [
    '() => new Response(new ReadableStream({ start(c) { c.enqueue(Buffer.from("a")); setTimeout(() => c.error(new Error("secret")), 50) } }))',
    200,
    "(broken off)",
    "secret",
  ],
])("%s answers %d %s", async (handler, status, body, logged) => {
  await using served = await serve(`export default { fetch: ${handler} }`);
  expect(await served.call()).toMatchObject({ status, body });
  await eventually(() => expect(served.log()).toContain(logged));
});
