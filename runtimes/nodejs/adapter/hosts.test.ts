import { describe, expect, test } from "bun:test";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { REPORT_MARK, REPORT_VARIABLE, RESULT_MARK } from "#backends/pods/contract.ts";
import { EVENT_TYPE, EVENT_TYPE_HEADER, RAW_PATH_HEADER } from "#languages/adapter.ts";
import { earlyAnswers, expectHeldAnswers } from "#test/early-answers.ts";
import { eventually } from "#test/eventually.ts";
import { serve } from "./driver.suite.ts";
import { hostNames } from "./hosts.suite.ts";
import { adapterSource } from "./source.ts";

const JSON_TYPE = { "content-type": "application/json" };
const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": randomBytes(16).toString("base64"),
};
const SIGNED = '{\n "id": 9007199254740993 }';
const HASH = 'const hash = (bytes) => require("crypto").createHash("sha1").update(bytes).digest("hex");\n';
const hash = (bytes: string | Uint8Array) => createHash("sha1").update(bytes).digest("hex");

const hashingBodies = {
  fission: "module.exports = ({ request }) => hash(request.rawBody)",
  event: "module.exports = (event, context) => hash(context.rawBody)",
  http: "module.exports = (req, res) => res.send(hash(req.rawBody))",
  fetch: "exports.fetch = async (request) => new Response(hash(Buffer.from(await request.arrayBuffer())))",
  lambda: 'exports.handler = (e) => hash(Buffer.from(e.body, e.isBase64Encoded ? "base64" : "utf8"))',
  yandex: 'exports.handler = (e) => hash(Buffer.from(e.body, e.isBase64Encoded ? "base64" : "utf8"))',
};

describe.each([...hostNames])("on the %s server", (host) => {
  test.each(Object.entries(hashingBodies))("%s gets a body's exact bytes", async (name, code) => {
    const style = name as keyof typeof hashingBodies;
    await using served = await serve(HASH + code, { host, style });
    expect(await served.probe()).toEqual({ version: "v7", style });
    const large = JSON.stringify({ text: "é".repeat(1_000_000) });
    const others: [object, string | Buffer][] = [
      [{ "content-type": "application/octet-stream" }, randomBytes(2_000_000)],
      [JSON_TYPE, "{"],
      [{ "content-type": "text/plain; charset=nonsense" }, Buffer.from([0xff, 0xfe])],
      [{ ...JSON_TYPE, "content-encoding": "gzip" }, gzipSync(SIGNED)],
      [{ ...JSON_TYPE, "content-encoding": "gzip" }, "not gzip"],
    ];
    for (const [headers, body] of [
      [JSON_TYPE, SIGNED],
      [{ ...JSON_TYPE, "transfer-encoding": "chunked" }, large],
      ...(style === "event" ? [] : others),
    ] as typeof others) {
      const reply = await served.call("/", { method: "PATCH", headers: { ...headers }, body });
      expect([reply.status, reply.body.replaceAll('"', "")]).toEqual([200, hash(body)]);
    }
  });

  test.each(["lambda", "yandex"] as const)("%s gets the caller's address, and no proxy's", async (style) => {
    await using served = await serve(
      "exports.handler = (e) => ({ statusCode: 200, body: e.requestContext.identity.sourceIp })",
      { host, style },
    );
    const seen = async (headers: Record<string, string>) =>
      (await served.call("/", { headers: { "x-fission-full-url": "/shop", ...headers } })).body;
    const sent = "198.51.100.1, 203.0.113.7";
    // Fission's router adds the address of the gateway that called it.
    const relayed = host === "fission" ? `${sent}, 10.0.0.5` : sent;
    for (const prefix of ["/shop", ""])
      expect(await seen({ "x-forwarded-prefix": prefix, "x-forwarded-for": relayed })).toBe("203.0.113.7");
    expect(await seen({ "x-forwarded-for": sent })).toBe("203.0.113.7");
  });

  test("a fission handler has Express's methods, a parsed body, and other types in the stream", async () => {
    await using served = await serve(
      `module.exports = async ({ request, response }) =>
        response.status(201).json([request.query.a, request.body ?? null, Buffer.concat(await request.toArray()).toString()])`,
      { host },
    );
    const sent = async (type: string, body: string | Buffer, headers = {}) =>
      (await served.call("/?a=1", { headers: { "content-type": type, ...headers }, body })).json();
    expect(await sent("application/json", '{"b":2}')).toEqual(["1", { b: 2 }, ""]);
    expect(await sent("application/json", "5")).toEqual(["1", 5, ""]);
    expect(await sent("application/json", "{")).toEqual(["1", null, ""]);
    expect(await sent("application/json", gzipSync("[1]"), { "content-encoding": "gzip" })).toEqual([
      "1",
      [1],
      "",
    ]);
    expect(await sent("application/x-www-form-urlencoded", "b=2")).toEqual(["1", { b: "2" }, ""]);
    expect(await sent("image/png", "png")).toEqual(["1", null, "png"]);
    expect(await sent(EVENT_TYPE, "[2]", { [EVENT_TYPE_HEADER]: "application/json" })).toEqual([
      "1",
      [2],
      "",
    ]);
  });

  test("an app gets Node's own request, as the caller made it", async () => {
    await using served = await serve(
      `require("http").createServer((req, res) => res.end(JSON.stringify({
        url: req.url, headers: req.headers, raw: req.rawHeaders, distinct: req.headersDistinct,
        isPlain: !req.get && !res.send, isSecure: req.socket.encrypted,
      }))).listen(80)`,
      { host },
    );
    const headers = {
      "x-forwarded-host": "shop.example",
      "x-forwarded-proto": "https",
      "content-type": EVENT_TYPE,
      [EVENT_TYPE_HEADER]: "text/csv",
      [RAW_PATH_HEADER]: "/a%2Fb",
    };
    const reply = await served.call("/a/b?c=%2F", { headers, body: "1" });
    expect(reply.json()).toMatchObject({
      url: "/a%2Fb?c=%2F",
      headers: { host: "shop.example", "content-type": "text/csv" },
      distinct: { host: ["shop.example"] },
      raw: expect.arrayContaining(["shop.example", "text/csv"]),
      isPlain: true,
      isSecure: true,
    });
    expect(reply.body).not.toContain("sless");
    const forged = await served.call("/a", { headers: { [RAW_PATH_HEADER]: "/admin" } });
    expect([forged.json().url, forged.json().isSecure]).toEqual(["/a", undefined]);
  });

  test("Express's methods reach the app and its mounted apps, and none of the server's other listeners", async () => {
    await using served = await serve(
      `const express = require("express");
      const app = express().use("/inner", express().get("/", (req, res) => res.json([req.word, req.query.a])));
      const server = app.listen(80).on("upgrade", (req, socket) =>
        socket.end("HTTP/1.1 400 " + typeof req.get + "\\r\\n\\r\\n"));
      app.get("/extend", (req, res) => res.send(app.request.word = "later"));
      app.get("/replace", (req, res) => {
        server.removeAllListeners("request").on("request", (req, res) => res.end(typeof req.get + typeof res.send));
        res.end();
      });`,
      { host },
    );
    await served.call("/extend");
    expect((await served.call("/inner?a=1")).json()).toEqual(["later", "1"]);
    const [refusal] = await once(served.send("/", { headers: UPGRADE }), "response");
    expect(refusal.statusMessage).toBe("undefined");
    await served.call("/replace");
    expect((await served.call("/")).body).toBe("undefinedundefined");
  });
});

describe("Fission's server", () => {
  const host = "fission";

  test("the fetcher is answered by the adapter, and a caller on the same path by the app", async () => {
    await using served = await serve("module.exports = (req, res) => res.end(req.url)", { host });
    const asked = (filepath: string, headers = {}) =>
      served.call("/v2/specialize", {
        headers: { ...JSON_TYPE, ...headers },
        body: JSON.stringify({ filepath }),
      });
    expect((await asked(served.folder)).status).toBe(202);
    expect((await asked("/userfunc/other")).status).toBe(400);
    expect((await asked("", { "x-fission-function-name": "hello" })).body).toBe("/v2/specialize");
  });

  test("with no gateway, the prefix comes from the router's header", async () => {
    await using served = await serve(
      'module.exports = (req, res) => res.json([req.get("x-forwarded-prefix") ?? null, req.url])',
      { host },
    );
    const seen = async (full: string, path: string) =>
      (await served.call(path, { headers: { "x-fission-full-url": full } })).json();
    expect(await seen("/my%20shop/a%2Fb?c", "/a/b?c")).toEqual(["/my%20shop", "/a%2Fb?c"]);
    expect(await seen("/shop/", "/")).toEqual(["/shop", "/"]);
    expect(await seen("/a", "/a")).toEqual([null, "/a"]);
    expect(await seen("/fission-function/acme/hello/a", "/a")).toEqual([null, "/a"]);
  });

  test("with no gateway, a redirect to a path stays under the prefix", async () => {
    await using served = await serve(
      `module.exports = (req, res) => ({
        set: (to) => res.redirect(to),
        object: (to) => res.writeHead(302, { Location: to }).end(),
        list: (to) => res.writeHead(302, "Found", ["x-a", "/b", "location", to]).end(),
        pairs: (to) => res.writeHead(302, [["x-a", "/b"], ["location", to]]).end(),
      })[req.query.how](req.query.to)`,
      { host },
    );
    for (const how of ["set", "object", "list", "pairs"]) {
      for (const [to, expected] of [
        ["/login", "/shop/login"],
        ["/shop?a", "/shop?a"],
        ["//other/a", "//other/a"],
      ]) {
        const { headers } = await served.call(`/?how=${how}&to=${to}`, {
          headers: { "x-fission-full-url": "/shop" },
        });
        expect([how, headers.location, headers["x-a"] ?? "/b"]).toEqual([how, expected, "/b"]);
      }
    }
  });

  // Upstream's server reports a WebSocket to its pod's fetcher, and outside a pod that port is somebody else's.
  test.skipIf(Boolean(process.env.FISSION_NODE_SERVER)).each([
    ["a fission handler", 'module.exports = (socket, clients) => socket.send("hello")'],
    [
      "an app's own server",
      `require("http").createServer(() => {}).listen(80).on("upgrade", (_, socket) =>
        socket.write("HTTP/1.1 101 Switching Protocols\\r\\nconnection: upgrade\\r\\nupgrade: websocket\\r\\n\\r\\nhello"))`,
    ],
  ])("a WebSocket reaches %s", async (_, code) => {
    await using served = await serve(code, { host });
    const [, socket, head] = await once(served.send("/", { headers: UPGRADE }), "upgrade");
    const received = head.length > 0 ? head : (await once(socket, "data"))[0];
    socket.destroy();
    expect(received.toString()).toEndWith("hello");
  });

  test("without the private name, a fission handler is called with a warning, and an app is refused", async () => {
    const hostEnv = { NODE_OPTIONS: "--import=data:text/javascript,delete(process._getActiveHandles)" };
    await using plain = await serve("module.exports = ({ request }) => request.query", { host, hostEnv });
    expect((await plain.probe()).warnings).toEqual([expect.stringContaining("rawBody is missing")]);
    expect((await plain.call("/?a=1")).json()).toEqual({ a: "1" });
    await using app = await serve("module.exports = (req, res) => res.end()", { host, hostEnv });
    expect((await app.probe()).error?.message).toContain(
      '_getActiveHandles() shows. The style "http" needs that',
    );
  });
});

describe("the pods image", () => {
  const host = "pods";

  test("reports the style and the build's warnings, and keeps /health for the kubelet alone", async () => {
    await using served = await serve("module.exports = (req, res) => res.sendStatus(503)", {
      host,
      hostEnv: { [REPORT_VARIABLE]: "1", SLESS_FUNCTION: "hello" },
      built: { "sless_adapter.d/report.json": '{"format":1,"warnings":["from the build"]}' },
    });
    const report = JSON.stringify({ version: "v7", style: "http", warnings: ["from the build"] });
    await eventually(() => expect(served.log()).toContain(REPORT_MARK + report));
    expect((await served.call("/health")).status).toBe(200);
    expect((await served.call("/health", { headers: { "x-sless-call": "hello" } })).status).toBe(503);
  });

  test("a single run ends after what was given to waitUntil", async () => {
    await using served = await serve(
      `exports.fetch = async (request, env, { waitUntil }) => {
        waitUntil(require("timers/promises").setTimeout(200).then(() => console.log("afterwards")));
        return new Response(await request.text());
      }`,
      { host, hostEnv: { SLESS_EVENT: btoa("[1]") } },
    );
    await served.child.exited;
    expect(served.log()).toContain(`afterwards\n${RESULT_MARK}{"status":200,"body":"[1]"`);
  });

  test("an app's own SIGTERM listener runs once its calls have ended", async () => {
    await using served = await serve(
      `const server = require("http").createServer((req, res) => res.end("still here")).listen(80);
      process.on("SIGTERM", () => server.close(() => { console.log("closed"); process.exit(); }));`,
      { host },
    );
    process.kill(served.child.pid, "SIGTERM");
    expect((await served.call()).body).toBe("still here");
    await served.child.exited;
    expect(served.log()).toContain("closed");
  });
});

test("on the fission server, an answer waits for the end of its request", async () => {
  await using served = await serve(earlyAnswers.http, { host: "fission" });
  await expectHeldAnswers(served.address);
});

test("on the fission server, an answer that was held is made no faster than it is read", async () => {
  await using served = await serve(
    `const { Readable } = require("stream");
    let made = 0;
    function* rows() { while (made++ < 5000) yield Buffer.alloc(65536); }
    require("http").createServer((req, res) => req.method === "POST" ? Readable.from(rows()).pipe(res) : res.end(String(made))).listen(80);`,
    { host: "fission" },
  );
  const outgoing = request({ ...served.address, method: "POST", agent: false }).end("{}");
  const [unread] = await once(outgoing, "response");
  expect(Number((await served.call()).body)).toBeLessThan(2500);
  unread.destroy();
});

test("the local server runs its own copy of the adapter, unless the archive holds another", async () => {
  const code = "module.exports = () => new Error().stack";
  await using current = await serve(code);
  expect((await current.call()).body).not.toContain("sless_adapter.mjs");
  await using other = await serve(code, { built: { "sless_adapter.mjs": `${adapterSource()}\n` } });
  expect((await other.call()).body).toContain("sless_adapter.mjs");
});
