// What a handler throws, and its work after the answer, in each style, through `sless up`.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { Server, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { callOf, linesOf } from "./history.ts";

const server = sharedServer();

async function deployed(code: string, settings: object = {}) {
  const tenant = await server.tenant();
  const file = "runtime" in settings ? "main.py" : "index.js";
  await tenant.deploy("f", { [file]: code }, { route: { url: "/f/*", methods: ["*"] }, ...settings });
  const outcomeOf = async (response: Response) => {
    await response.text();
    const { status, error, duration_ms } = await callOf(tenant, "f", response);
    const lines = (await linesOf(tenant, "f", response)).map(({ line }) => line);
    return { status, error, lines, durationMs: duration_ms };
  };
  return { tenant, outcomeOf, call: async (path = "/") => outcomeOf(await tenant.call(`/f${path}`)) };
}

const WORK_MS = 150;
/** Timers may fire a little early. */
const AT_LEAST_MS = WORK_MS - 5;
const NODE_WORK = `const work = async (url) => {
  await new Promise((resolve) => setTimeout(resolve, ${WORK_MS}));
  if (url.endsWith("/late")) throw new Error("too late");
  console.log("worked");
};
const check = (url) => { if (url.endsWith("/throw")) throw new RangeError("Boom"); };`;

async function expectWorkAndErrors(
  { call }: Awaited<ReturnType<typeof deployed>>,
  thrown: string,
  status = 500,
) {
  const [worked, late, threw] = await Promise.all(["/", "/late", "/throw"].map(call));
  expect(worked).toMatchObject({ status: 200, error: null, lines: ["worked"] });
  expect(worked.durationMs).toBeGreaterThan(AT_LEAST_MS);
  expect(late).toMatchObject({
    status: 200,
    error: expect.stringMatching(/after the answer failed: .*too late/),
  });
  expect(threw).toMatchObject({ status, error: thrown });
}

test.each([
  [
    "fetch",
    `module.exports = { fetch({ url }, env, context) { check(url); context.waitUntil(work(url)); return new Response("ok"); } };`,
    500,
  ],
  [
    "fission",
    `module.exports = ({ request: { url }, waitUntil }) => { check(url); waitUntil(work(url)); return "ok"; };`,
    500,
  ],
  [
    "http",
    `module.exports = async (req, res) => { check(req.url); res.end("ok"); await work(req.url); };`,
    500,
  ],
  [
    "lambda",
    `exports.handler = async ({ path }, context, callback) => { check(path); callback(null, "ok"); await work(path); };`,
    502,
  ],
  [
    "yandex",
    `exports.handler = ({ path }, context) => { check(path); context.waitUntil(work(path)); return "ok"; };`,
    502,
  ],
])(
  "Node's style %s has its exception and its later work in the history",
  async (handlerStyle, code, status) => {
    await expectWorkAndErrors(await deployed(NODE_WORK + code, { handlerStyle }), "RangeError: Boom", status);
  },
);

test("work after the answer does not delay it, outlasts a redeploy, and ends at the timeout", async () => {
  const { promise: gate, resolve: open } = Promise.withResolvers<Response>();
  using outside = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => gate });
  const code = `const id = String(Math.random());
    module.exports = ({ request: { url }, waitUntil }) => {
      if (url === "/gate") waitUntil(fetch("${outside.url}").then(() => console.log("passed")));
      if (url === "/spin") waitUntil(new Promise(() => setTimeout(() => { for (;;); })));
      return id;
    };`;
  const { tenant, outcomeOf } = await deployed(code);
  const waiting = await tenant.call("/f/gate");
  await tenant.deploy("f", undefined, {
    route: { url: "/f/*", methods: ["*"] },
    timeoutSec: 1,
    env: { A: "1" },
  });
  open(new Response());
  expect(await outcomeOf(waiting)).toMatchObject({ error: null, lines: ["passed"] });

  const before = await tenant.text("/f");
  const spun = await outcomeOf(await tenant.call("/f/spin"));
  expect(spun).toMatchObject({ status: 200, error: expect.stringContaining("timed out after 1 s") });
  expect(spun.durationMs).toBeGreaterThan(990);
  const after = await tenant.call("/f");
  expect([after.status, (await after.text()) === before]).toEqual([200, false]);
});

test("work after the answer that fails is an error in the metrics, and no caller who left", async () => {
  const { tenant, call } = await deployed(
    'module.exports = ({ waitUntil }) => (waitUntil(Promise.reject(new Error("late"))), "ok");',
  );
  await call();
  const metrics = Buffer.from((await tenant.api("GET /metrics")).body).toString();
  expect(metrics).toContain('sless_function_errors_total{function="f"} 1');
  expect(metrics).toContain('sless_function_abandoned_calls_total{function="f"} 0');
  expect(metrics).not.toContain('last_error_timestamp_seconds{function="f"} 0');
});

test("a scheduled run lasts until its work after the answer ends, and a stop waits for such work", async () => {
  const gate = Promise.withResolvers<void>();
  let runs = 0;
  const hold = () => {
    runs++;
    return gate.promise.then(() => new Response());
  };
  using outside = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: hold });
  await using own = await new Server().start();
  const tenant = await own.tenant();
  const code = {
    "index.js": `module.exports = ({ waitUntil }) => (waitUntil(fetch("${outside.url}")), "ok");`,
  };
  await tenant.deploy("timed", code, { schedule: "@every 1s" });
  await eventually(async () =>
    expect((await tenant.api("GET /functions/timed/invocations")).body.items).toContainEqual(
      expect.objectContaining({ skipped: true, error: expect.stringContaining("still going") }),
    ),
  );
  expect(runs).toBe(1);
  await tenant.api("DELETE /functions/timed");

  await tenant.deploy("f", code);
  const response = await tenant.call("/f");
  const stopped = own.stop();
  await eventually(() => expect(fetch(`${own.url}/health`)).rejects.toThrow());
  gate.resolve();
  await stopped;
  await own.start();
  expect(await callOf(tenant, "f", response)).toMatchObject({ status: 200, error: null });
});

test("what one call leaves running never gives its id to another's lines", async () => {
  const { tenant, call } = await deployed(`const net = require("net");
    let socket, wake;
    const echo = net.createServer((peer) => peer.pipe(peer));
    module.exports = async ({ request: { url } }) => {
      if (url === "/first") {
        await new Promise((resolve) => echo.listen(0, "127.0.0.1", resolve));
        socket = net.connect(echo.address().port, "127.0.0.1");
        void (async () => { for (;;) console.log(await new Promise((resolve) => { wake = resolve; })); })();
        setTimeout(() => console.log("timer"), 5);
      } else {
        wake("job");
        await new Promise((resolve) => socket.once("data", () => resolve(console.log("pooled"))).write("."));
        console.log("own");
      }
      return "ok";
    };`);
  const first = await tenant.call("/f/first");
  const ofFirst = async () => (await linesOf(tenant, "f", first)).map(({ line }) => line);
  await eventually(async () => expect(await ofFirst()).toEqual(["timer"]));
  expect((await call()).lines).toEqual(["own"]);
  expect(await ofFirst()).toEqual(["timer"]);
  expect((await linesOf(tenant, "f", null)).map(({ line }) => line)).toEqual(["job", "pooled"]);
});

test("SLESS_LOG_IDS=off leaves lines without ids, and the exception in the history", async () => {
  const code = `module.exports = () => { console.log("line"); throw new Error("Boom"); };`;
  const { tenant, call } = await deployed(code, { env: { SLESS_LOG_IDS: "off" } });
  expect(await call()).toMatchObject({ error: "Error: Boom", lines: [] });
  expect(await linesOf(tenant, "f", null)).toContainEqual(
    expect.objectContaining({ line: "line", version: 1 }),
  );
});

describeWith(["python3"], "Python", () => {
  const PYTHON_WORK = `import flask, time
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1)
def work(path):
    time.sleep(${WORK_MS / 1000})
    if path.endswith("/late"): raise OSError("too late")
    pool.submit(print, "worked").result()
def check(path):
    if path.endswith("/throw"): raise ValueError("Boom")
`;
  const python = (code: string) => deployed(PYTHON_WORK + code, { runtime: "python" });

  test("Flask's own 500 and a close callback are in the history", async () => {
    const app = await python(`app = flask.Flask("a")
@app.get("/")
@app.get("/<path>")
def view(path=""):
    check("/" + path)
    response = flask.Response("ok")
    response.call_on_close(lambda: work("/" + path))
    return response
`);
    await expectWorkAndErrors(app, "ValueError: Boom");
  });

  test.each([
    ["WSGI", `def app(environ, start):\n    check(environ["PATH_INFO"])\n    yield b""`, 500],
    ["ASGI", `async def app(scope, receive, send):\n    check(scope.get("path", ""))`, 500],
    ["Lambda", `def lambda_handler(event, context):\n    check(event["rawPath"])`, 502],
  ])("what a bare %s handler raises is in the history, with its stack", async (_, code, status) => {
    const { lines, ...call } = await (await python(code)).call("/throw");
    expect(call).toMatchObject({ status, error: "ValueError: Boom" });
    expect([lines[0], lines.at(-1)]).toEqual(["Traceback (most recent call last):", "ValueError: Boom"]);
  });
});

describeWith(["dancer2", "twiggy"], "Perl", () => {
  test("no call has an id while a process of an earlier one may print", async () => {
    const tenant = await server.tenant();
    const code = `return sub { system "sleep 60 &" if shift->header("x-fork"); print "line\\n"; "ok" };`;
    await tenant.deploy("f", { "main.pl": code }, { runtime: "perl" });
    const calls = [await tenant.call("/f", { headers: { "x-fork": "1" } }), await tenant.call("/f"), null];
    const counts = await Promise.all(calls.map(async (call) => (await linesOf(tenant, "f", call)).length));
    expect(counts).toEqual([1, 0, 1]);
  });
});
