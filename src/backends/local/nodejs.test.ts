import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { type Bench, type Code, handler, startBench } from "./engine.suite.ts";

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
});
afterAll(() => bench.stop());

const ok = "() => ({ status: 200, body: 'ok' })";
const post = (type: string, body: string | Uint8Array) => ({
  method: "POST",
  headers: new Headers({ "content-type": type }),
  body: Buffer.from(body),
});

describe("entrypoints", () => {
  test.each<[string, Code, string]>([
    ["bare-file", `module.exports = ${ok}`, ""],
    ["bare-file-export", `exports.run = ${ok}`, "ignored.run"],
    ["file-export", { "lib/a.mjs": `export const run = ${ok}` }, "lib/a.run"],
    ["default-member", { "main.mjs": `export default { Handler: ${ok} }` }, "main.Handler"],
    ["bare-word", { "a.js": "", "b.cjs": `module.exports = ${ok}` }, "b"],
    [
      "package-main",
      { "index.js": "", "b.js": `module.exports = ${ok}`, "package.json": '{"main":"b.js"}' },
      "",
    ],
    ["index", { "a.js": "", "index.js": `module.exports = ${ok}` }, ""],
    ["callback", "module.exports = (context, done) => setTimeout(done, 1, 200, 'ok')", ""],
  ])("%s", async (name, code, entrypoint) => {
    await bench.deploy(name, code, { entrypoint });
    expect(await bench.text(name)).toBe("ok");
  });

  test("version 1 ignores the entrypoint", async () => {
    await bench.environment("old", "node", { version: 1 });
    await bench.deploy("old", handler("return { status: 200, body: __filename }"), {
      in: "old",
      entrypoint: "a.b",
    });
    expect(await bench.text("old")).toEndWith("/userfunc/user");
  });

  test("keeparchive leaves a zip packed", async () => {
    await bench.environment("packed", "node", { keeparchive: true });
    await bench.deploy("packed", { "index.js": `module.exports = ${ok}` }, { in: "packed" });
    expect((await bench.call("packed")).failure).toContain("SyntaxError");
  });
});

describe("requests", () => {
  test("are Express's, with the router's headers", async () => {
    const { metadata } = await bench.deploy(
      "request",
      handler(
        "const { url, query, ip, headers } = request; return { status: 200, body: { url, query, ip, headers } }",
      ),
    );
    const headers = new Headers({ "x-fission-function-name": "forged", host: "example.test" });
    const first = await bench.call("request", { path: "/a%2Fb?x=1", headers });
    expect(JSON.parse(first.text)).toEqual({
      url: "/a%2Fb?x=1",
      query: { x: "1" },
      ip: "127.0.0.1",
      headers: {
        host: "localhost",
        forwarded: "host=example.test;",
        "x-forwarded-host": "example.test",
        "x-fission-function-name": "request",
        "x-fission-function-namespace": "acme",
        "x-fission-function-uid": metadata.uid,
        "x-fission-function-resourceversion": metadata.resourceVersion,
      },
    });
    expect([first.coldStart, (await bench.call("request")).coldStart]).toEqual([true, false]);
  });

  test("bodies are parsed up to 1 MB, and any bytes come back", async () => {
    await bench.deploy("echo", handler("return { status: 200, body: request.body ?? request }"));
    expect((await bench.call("echo", post("application/json", '{ "a": 1 }'))).text).toBe('{"a":1}');
    expect((await bench.call("echo", post("application/x-www-form-urlencoded", "a=1"))).text).toBe(
      '{"a":"1"}',
    );
    expect((await bench.call("echo", post("text/plain; charset=gbk", Buffer.from([0xd6, 0xd0])))).text).toBe(
      "中",
    );
    for (const [body, cause] of [
      ["1", "must be an object or an array"],
      ["{", "JSON at position 1"],
    ] as const) {
      const { status, text } = await bench.call("echo", post("application/json", body));
      expect([status, text]).toEqual([400, expect.stringContaining(cause)]);
    }
    expect((await bench.call("echo", post("application/octet-stream", randomBytes(1_100_000)))).status).toBe(
      413,
    );
    for (const [type, size] of [
      ["application/octet-stream", 900_000],
      ["image/png", 5_000_000],
    ] as const) {
      const bytes = randomBytes(size);
      const { response } = await bench.answer("echo", post(type, bytes));
      expect(bytes.equals(await response.bytes())).toBe(true);
    }
  });
});

test("responses pass through untouched", async () => {
  await bench.deploy(
    "untouched",
    handler(`return { status: 302, body: require("zlib").gzipSync("packed"),
      headers: { location: "/elsewhere", "content-encoding": "gzip", "set-cookie": ["a=1", "b=2"] } }`),
  );
  const { response } = await bench.answer("untouched");
  expect(response.status).toBe(302);
  expect(response.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
  expect(gunzipSync(await response.bytes()).toString()).toBe("packed");
  const head = await bench.call("untouched", { method: "HEAD" });
  expect([head.text, head.headers.get("content-length")]).toEqual([
    "",
    response.headers.get("content-length"),
  ]);
});

describe("the cause of a failure goes to the owner alone", () => {
  test.each<[string, Code, string, RegExp]>([
    ["syntax", { "a.js": "\n\nlet = = 1" }, "a", /could not be loaded.*a\.js:3.*SyntaxError/s],
    ["esm-syntax", { "a.mjs": "import './b.mjs'", "b.mjs": "\nlet = = 1" }, "a", /b\.mjs:2.*SyntaxError/s],
    ["no-file", { "a.js": "" }, "Handler", /entrypoint "Handler" is wrong: there is no Handler\.js.*a\.js/],
    ["no-export", { "a.js": `exports.run = ${ok}` }, "a.walk", /a\.js exports no function "walk".*run/],
    ["no-status", handler("return { body: 'x' }"), "", /gave no status/],
    [
      "exit",
      handler("console.error('last words'); process.exit(3)"),
      "",
      /ended \(exit code 3\).*last words/s,
    ],
    ["crash", { "a.js": "process.kill(process.pid, 'SIGSEGV')" }, "a", /SIGSEGV.*memory ran out.*memory_mb/s],
    ["hang-up", handler("request.socket.destroy(); await sleep(9000)"), "", /closed the connection/],
    [
      "not-http",
      handler("request.socket.write('what\\r\\n\\r\\n'); await sleep(9000)"),
      "",
      /not valid HTTP/,
    ],
  ])("%s", async (name, code, entrypoint, cause) => {
    await bench.deploy(name, code, { entrypoint });
    const { status, text, failure } = await bench.call(name);
    expect([status, text]).toEqual([500, "error sending request to function"]);
    expect(failure).toMatch(cause);
  });

  test("a handler that throws", async () => {
    await bench.deploy("throws", { "a.js": "module.exports = async () => {\n throw new Error('boom') }" });
    const { status, text, failure, headers } = await bench.call("throws");
    expect([status, text]).toEqual([500, "Internal server error"]);
    expect(failure).toMatch(/boom.*a\.js:2/s);
    expect([...headers.keys()].join()).not.toContain("sless");
  });

  test("objects that are missing or unfit", async () => {
    const code = `module.exports = ${ok}`;
    await bench.deploy("no-secret", code, { secrets: [bench.key("gone")] });
    await bench.deploy("foreign", code, { secrets: [{ namespace: "other", name: "key" }] });
    await bench.deploy("no-config", code, { configmaps: [bench.key("gone")] });
    await bench.deploy("no-environment", code, { in: "gone" });
    await bench.function("no-package");
    await bench.function("image", { InvokeStrategy: { ExecutionStrategy: { ExecutorType: "container" } } });
    const causeOf = async (name: string) => (await bench.call(name)).failure;
    expect(await causeOf("no-secret")).toBe("Secret acme/gone does not exist.");
    expect(await causeOf("foreign")).toBe("Secret other/key is in another namespace.");
    expect(await causeOf("no-config")).toBe("ConfigMap acme/gone does not exist.");
    expect(await causeOf("no-environment")).toBe("Environment acme/gone does not exist.");
    expect(await causeOf("no-package")).toBe("Package acme/no-package does not exist.");
    expect(await causeOf("image")).toContain("needs a cluster");
    expect((await bench.call("nobody")).status).toBe(404);
  });
});
