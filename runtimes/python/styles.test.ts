import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { EVENT_TYPE, EVENT_TYPE_HEADER, PREFIX_HEADER, RAW_PATH_HEADER } from "#languages/adapter.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { hosted } from "./hosts.suite.ts";

const WSGI_VIEW = `
import json
def app(environ, start):
    start("200 OK", [])
    text = lambda key: environ[key].encode("latin-1").decode()
    return [json.dumps({
        "url": f"{environ['wsgi.url_scheme']}://{environ['HTTP_HOST']}{environ['RAW_URI']}",
        "root": text("SCRIPT_NAME"), "path": text("PATH_INFO"), "client": environ["REMOTE_ADDR"],
        "own": [key for key in environ if key.startswith("HTTP_X_SLESS")],
    }).encode()]
`;

const ASGI_VIEW = `
import json
async def app(scope, receive, send):
    headers = {name.decode(): value.decode() for name, value in scope["headers"]}
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": json.dumps({
        "url": f"{scope['scheme']}://{headers['host']}{scope['raw_path'].decode()}",
        "root": scope["root_path"], "path": scope["path"][len(scope["root_path"]):], "client": scope["client"][0],
        "own": [name for name in headers if name.startswith("x-sless")],
    }).encode()})
`;

const RAW_WSGI = `
import itertools
closed = []
class Body(list):
    def close(self): closed.append(1)
def broken():
    yield b"half"
    raise ValueError("private")
def app(environ, start):
    status, headers, body = {
        "/cookies": ("200 OK", [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")], Body([b"a", b"b"])),
        "/closed": ("200 OK", [], [b"%d" % len(closed)]),
        "/unchanged": ("304 Not Modified", [("Content-Length", "5")], [b"stale"]),
        "/endless": ("200 OK", [("Transfer-Encoding", "chunked")], itertools.repeat(b"a")),
        "/broken": ("200 OK", [], broken()),
        "/short": ("200 OK", [("Content-Length", "9")], [b"a"]),
    }[environ["PATH_INFO"]]
    start(status, headers)
    return body
`;

const segments = fc
  .array(fc.string({ unit: fc.constantFrom(..."a/é %?+"), minLength: 1, maxLength: 4 }), { maxLength: 3 })
  .map((parts) => parts.map((part) => `/${encodeURIComponent(part)}`).join(""));

const WSGI_REDIRECT = `
def app(environ, start_response):
    start_response("302 Found", [("Location", environ["QUERY_STRING"])])
    return []
`;

const ASGI_REDIRECT = `
async def app(scope, receive, send):
    await send({"type": "http.response.start", "status": 302, "headers": [(b"location", scope["query_string"])]})
    await send({"type": "http.response.body"})
`;

describeWith(["python3"], "Python's styles", () => {
  test.each([
    ["wsgi", WSGI_REDIRECT],
    ["asgi", ASGI_REDIRECT],
  ])("%s keeps a redirect to a path under the prefix where no gateway does", async (_, code) => {
    await using running = await hosted(code);
    const leadsTo = async (to: string, headers = {}) =>
      (await running.call(`/?${to}`, { headers: { "x-fission-full-url": "/shop", ...headers } })).headers
        .location;
    expect(await leadsTo("/login")).toBe("/shop/login");
    expect([await leadsTo("/shop/a"), await leadsTo("//other/a")]).toEqual(["/shop/a", "//other/a"]);
    expect(await leadsTo("/login", { [PREFIX_HEADER]: "/shop" })).toBe("/login");
  });

  test.each([
    ["wsgi", WSGI_VIEW],
    ["asgi", ASGI_VIEW],
  ])("%s sees the caller's URL, split at the prefix, with or without a gateway", async (_, code) => {
    await using running = await hosted(code);
    const sameUrl = fc.asyncProperty(segments, segments, fc.boolean(), async (prefix, rest, hasGateway) => {
      const path = `/last${rest}`;
      const headers = {
        "x-forwarded-host": "example.org",
        "x-forwarded-proto": "https",
        "x-forwarded-for": "203.0.113.1, 203.0.113.9",
        "x-fission-full-url": `${prefix}${path}?q`,
        ...(hasGateway ? { [PREFIX_HEADER]: prefix, [RAW_PATH_HEADER]: path } : {}),
      };
      // Fission's router decodes an escaped slash.
      expect(await running.json(path.replaceAll("%2F", "/"), { headers })).toEqual({
        url: `https://example.org${prefix}${path}`,
        root: decodeURIComponent(prefix),
        path: decodeURIComponent(path),
        client: "203.0.113.9",
        own: [],
      });
    });
    await fc.assert(sameUrl, { seed: Number(process.env.SEED ?? 1), numRuns: 50 });

    const at = (headers: Record<string, string>) => running.json("/", { headers });
    expect(await at({ "x-fission-full-url": "/shop?a=/" })).toMatchObject({ root: "/shop", path: "/" });
    expect(await at({ "x-fission-full-url": "/fission-function/shop" })).toMatchObject({ root: "" });
    expect((await at({ [PREFIX_HEADER]: "", [RAW_PATH_HEADER]: "/admin" })).url).not.toContain("admin");
  });

  test.each([
    ["fission", "def main(context): return seen(context.request.content_type, context.request.get_data())"],
    ["event", "def main(event, context): return seen(context.headers['content-type'], context.raw_body)"],
    ["http", "def main(request): request.form; return seen(request.content_type, request.get_data())"],
    [
      "wsgi",
      "app = flask.Flask('a')\napp.patch('/')(lambda: seen(flask.request.content_type, flask.request.get_data()))",
    ],
    [
      "lambda",
      "def main(event, _): return seen(event['headers']['content-type'], base64.b64decode(event['body']))",
    ],
    [
      "yandex",
      "def main(event, _): return seen(event['headers']['Content-Type'], base64.b64decode(event['body']))",
    ],
  ] as const)("%s gets the exact bytes and their type, on the sless API too", async (style, code) => {
    const prelude = "import base64, flask\nseen = lambda type, body: [type, body.decode()]";
    await using running = await hosted(`${prelude}\n${code}`, { style, convention: "event" });
    const [type, body] = ["application/x-www-form-urlencoded", '{\n "id": 9007199254740993 }'];
    const headers = { "content-type": EVENT_TYPE, [EVENT_TYPE_HEADER]: type };
    expect(await running.json("/", { method: "PATCH", headers, body })).toEqual([type, body]);
  });

  test("a WSGI app's answers are framed soundly, whatever it gives", async () => {
    await using running = await hosted(RAW_WSGI);
    expect(await running.call("/cookies")).toMatchObject({
      text: "ab",
      headers: { "set-cookie": ["a=1", "b=2"] },
    });
    // A body is closed after it has been sent.
    await eventually(async () =>
      expect((await running.call(`/closed?${"a".repeat(12_000)}`)).text).toBe("1"),
    );
    expect(await running.call("/unchanged")).toMatchObject({ status: 304, text: "" });
    expect(await running.call("/endless", { method: "HEAD" })).toMatchObject({ status: 200, text: "" });
    expect(await running.call("/thrown")).toMatchObject({ status: 500, text: "Internal Server Error" });
    for (const path of ["/broken", "/short"])
      await expect(running.call(path, { headers: { connection: "keep-alive" } })).rejects.toThrow();
  });

  describe("a plain function", () => {
    test("that is async shares one loop with the calls beside it, and sees its own request", async () => {
      await using running = await hosted(`
import asyncio, flask, sys
waiting, everyone, loop = [], asyncio.Event(), asyncio.get_event_loop()
async def main():
    if "exit" in flask.request.args: sys.exit(1)
    waiting.append(1)
    if len(waiting) == 10: everyone.set()
    await everyone.wait()
    return [flask.request.args["n"], asyncio.get_running_loop() is loop]`);
      expect((await running.call("/?exit")).status).toBe(500);
      const numbers = [..."0123456789"];
      expect(await Promise.all(numbers.map((n) => running.json(`/?n=${n}`)))).toEqual(
        numbers.map((n) => [n, true]),
      );
    });

    test("finds its data and its templates, beside a file that is named like a standard module", async () => {
      await using running = await hosted({
        "main.py": `import email, flask\ndef main(): return flask.render_template(email.name, word=open("data/word.txt").read())`,
        "email.py": 'name = "a.html"',
        "data/word.txt": "<ok>",
        "templates/a.html": "{{ word }}",
      });
      expect((await running.call()).text).toBe("&lt;ok&gt;");
    });

    test("has Flask's rule, URLs and hooks, at the root as on any other path", async () => {
      await using running = await hosted(`
import flask
def mark(response):
    response.headers["x-after"] = "yes"
    return response
def main():
    flask.after_this_request(mark)
    request = flask.request
    return [request.url_rule.rule, request.view_args, flask.url_for(request.endpoint, path="a b")]`);
      const [root, deeper] = [await running.call("/?q"), await running.call("/x/y")];
      expect(JSON.parse(root.text)).toEqual(["/", {}, "/a%20b"]);
      expect(JSON.parse(deeper.text)).toEqual(["/<path:path>", { path: "x/y" }, "/a%20b"]);
      expect([root.headers["x-after"], deeper.headers["x-after"]]).toEqual(["yes", "yes"]);
    });

    test("frees what its load made, once it has let go of it", async () => {
      await using running = await hosted(`
import gc, weakref
class Model: pass
models = [Model()]
models[0].itself = models[0]
first = weakref.ref(models[0])
def main():
    models.clear()
    gc.collect()
    return {"freed": first() is None}`);
      expect(await running.json()).toEqual({ freed: true });
    });

    test("logs a failure from its own first frame on", async () => {
      await using running = await hosted("def main():\n    raise ValueError('no')");
      await running.call();
      await eventually(() => expect(running.output).toContain("ValueError: no"));
      expect(running.output.match(/File ".*/g)).toEqual([
        expect.stringMatching(/main\.py", line 2, in main$/),
      ]);
    });

    test("looks for time zones where its variables say", async () => {
      const code = "import zoneinfo\ndef main(): return list(zoneinfo.TZPATH)";
      await using running = await hosted(code, { env: { PYTHONTZPATH: "/zones" } });
      expect(await running.json()).toEqual(["/zones"]);
    });

    test("keeps a SQLite connection from its load, and no call sees another's transaction", async () => {
      await using running = await hosted({
        "db.py": 'from sqlite3 import connect\ndb = connect(":memory:")\ndb.execute("create table t (n)")',
        "main.py": `import time\nfrom db import db
def main():
    db.execute("insert into t values (1)")
    time.sleep(0.02)
    rows = db.execute("select n from t").fetchall()
    db.rollback()
    return rows`,
      });
      expect(await Promise.all([1, 2, 3, 4].map(() => running.json()))).toEqual(Array(4).fill([[1]]));
      expect((await running.probe()).warnings).toEqual([expect.stringContaining("one call at a time")]);
    });

    test("runs beside others if its load has closed, dropped or shared its SQLite connections", async () => {
      await using running = await hosted(`
import sqlite3, threading
closed, shared = sqlite3.connect(":memory:"), sqlite3.connect(":memory:", check_same_thread=False)
closed.close()
sqlite3.connect(":memory:").execute("select 1")
both = threading.Barrier(2)
def main(): return both.wait(20)`);
      expect((await Promise.all([running.json(), running.json()])).sort()).toEqual([0, 1]);
    });

    test("can use a pool of processes, and a loop of its own", async () => {
      await using running = await hosted(`
import asyncio, multiprocessing, time
def main():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.apply_async(time.sleep, [600])
        return asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, pool.map(abs, [-1, -2])))`);
      expect(await running.json()).toEqual([1, 2]);
    });

    test("still runs beside others once gevent has patched the standard library", async () => {
      await using running = await hosted(`
from gevent import monkey; monkey.patch_all()
import threading
both = threading.Barrier(2)
def main(): return both.wait(20)`);
      expect((await Promise.all([running.json(), running.json()])).sort()).toEqual([0, 1]);
    });
  });
});
