import { describe, expect, test } from "bun:test";
import { cookiesOf } from "#test/server.ts";
import { onCluster } from "./site.ts";
import type { Stack } from "./stack.ts";

// Fission's router cuts off a response that begins before its own last read of the request, so this one pauses.
const ECHO = `module.exports = async ({ request: { method, url, headers, body } }) => {
  if (method === "POST") await new Promise((resolve) => setTimeout(resolve, 100));
  if (Buffer.isBuffer(body)) return { status: 200, body, headers: { "content-type": "image/png" } };
  if (headers["x-redirect"])
    return { status: 302, body: "", headers: { location: "/elsewhere", "set-cookie": ["a=1", "b=2"] } };
  return { status: 200, body: { method, url, headers, body } };
};`;

export function routing(stack: Stack) {
  const echo = stack.plain("echo", { code: { "index.js": ECHO }, entrypoint: "index" });
  const other = stack.plain("other", { code: { "index.js": ECHO }, entrypoint: "index" });
  stack.route("variables", { url: "/users/{user}/orders/{order:[0-9]+}", function: echo });
  stack.route("prefix", { prefix: "/files", function: echo });
  stack.route("kept", { prefix: "/kept", keep_prefix: true, function: echo });
  stack.route("read", { url: "/item", methods: ["GET", "HEAD"], function: echo });
  stack.route("write", { url: "/item", methods: ["PUT", "PATCH", "DELETE"], function: other });
  stack.route("split", { url: "/split", function_weights: { [echo]: 50, [other]: 50 } });

  const statusOf = async (path: string, method = "GET") => (await stack.reply(path, { method }))[0];
  const calledAt = async (path: string, method = "GET") =>
    (await stack.json(path, { method })).headers["x-fission-function-name"];

  describe("routing", () => {
    test("an exact route shows the function / and the query", async () => {
      expect(await stack.json("/echo?a=1&a=%C3%A9+b")).toMatchObject({ url: "/?a=1&a=%C3%A9+b" });
    });

    test.each(["/echo/", "/echo/more", "/Echo", "/nothing", "/filesystem", "/users/ann/orders/x"])(
      "%s is a 404",
      async (path) => expect(await statusOf(path)).toBe(404),
    );

    test("variables become headers", async () => {
      expect(await stack.json("/users/ann%20lee/orders/42")).toMatchObject({
        url: "/",
        headers: { "x-fission-params-user": "ann lee", "x-fission-params-order": "42" },
      });
    });

    test.each([
      ["/files", "/"],
      ["/files/", "/"],
      ["/files/a/b.txt?c=d", "/a/b.txt?c=d"],
      ["/files/a%20b/", "/a%20b/"],
    ])("a prefix is taken off %s", async (path, url) => {
      expect(await stack.json(path)).toMatchObject({ url });
    });

    test("keep_prefix leaves it on", async () => {
      expect(await stack.json("/kept/a?b=c")).toMatchObject({ url: stack.path("/kept/a?b=c") });
    });

    test("methods share a path, and any other is a 405", async () => {
      expect(await calledAt("/item")).toBe(stack.name("echo"));
      for (const method of ["PUT", "PATCH", "DELETE"])
        expect(await calledAt("/item", method)).toBe(stack.name("other"));
      expect(await stack.reply("/item", { method: "HEAD" })).toEqual([200, ""]);
      expect([await statusOf("/item", "POST"), await statusOf("/files/a", "POST")]).toEqual([405, 405]);
    });

    test("weights reach both functions", async () => {
      const called = new Set<string>();
      for (let calls = 0; calls < 60 && called.size < 2; calls++) called.add(await calledAt("/split"));
      expect([...called].sort()).toEqual([stack.name("echo"), stack.name("other")]);
    });
  });

  describe("headers and bodies", () => {
    test("the function is told who it is and what was asked for", async () => {
      const sent = { "x-custom": "a, b", authorization: "Basic dTpw", cookie: "c=1" };
      const { headers } = await stack.json("/echo?q=1", { headers: sent });
      expect(headers).toMatchObject({
        ...sent,
        "x-fission-function-name": stack.name("echo"),
        "x-fission-function-namespace": stack.site.namespace,
        "x-fission-function-uid": expect.stringMatching(/^[0-9a-f-]{36}$/),
        "x-fission-function-resourceversion": expect.stringMatching(/^\d+$/),
        "x-fission-full-url": expect.stringContaining(stack.path("/echo?q=1")),
        "x-forwarded-host": new URL(stack.site.baseUrl).host,
        "x-forwarded-for": expect.any(String),
      });
    });

    test.if(!onCluster)("a caller cannot set a route's variable", async () => {
      const { headers } = await stack.json("/echo", { headers: { "x-fission-params-user": "root" } });
      expect(headers).not.toHaveProperty("x-fission-params-user");
    });

    test("a redirect and repeated headers reach the caller", async () => {
      const { status, headers } = await stack.call("/echo", { headers: { "x-redirect": "1" } });
      expect([status, headers.get("location")]).toEqual([302, "/elsewhere"]);
      expect(cookiesOf(headers)).toEqual(["a=1", "b=2"]);
    });

    test.each([
      ["application/json", '{"a":["é"]}', { a: ["é"] }],
      ["application/x-www-form-urlencoded", "a=%C3%A9&b=2", { a: "é", b: "2" }],
      ["text/plain", "héllo", "héllo"],
    ])("Node parses %s", async (type, body, parsed) => {
      const seen = await stack.json("/echo", { method: "POST", headers: { "content-type": type }, body });
      expect(seen.body).toEqual(parsed);
    });

    test("Node refuses broken JSON, and a body past 1 MB", async () => {
      const post = (body: string) =>
        stack.reply("/echo", { method: "POST", headers: { "content-type": "application/json" }, body });
      expect((await post("{"))[0]).toBe(400);
      expect((await post(JSON.stringify(["x".repeat(1_100_000)])))[0]).toBe(413);
    });

    test("every byte survives both ways", async () => {
      const body = Uint8Array.from({ length: 300_000 }, (_, index) => index % 256);
      const headers = { "content-type": "application/octet-stream" };
      const response = await stack.call("/echo", { method: "POST", headers, body });
      expect(response.headers.get("content-type")).toBe("image/png");
      expect(Buffer.from(await response.arrayBuffer()).equals(body)).toBe(true);
    });
  });
}
