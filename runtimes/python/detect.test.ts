import { beforeAll, expect, test } from "bun:test";
import type { ProbeAnswer } from "#languages/adapter.ts";
import type { Tree } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { layOut, type Scenario } from "./hosts.suite.ts";
import { runtimeLibraries } from "./libraries.suite.ts";

/** Loads each function in a fork, which spares starting Python for each, and calls it as a custom image would. */
const LOADER = `
import asyncio, flask, gevent.pywsgi, json, os, sys
for case in json.load(sys.stdin):
    if os.fork() == 0:
        os.environ["SLESS_SECRETS_DIR"] = case["secrets"]
        sys.path.append(case["folder"])
        from sless_adapter import handler
        report, app = handler.report(), flask.Flask("custom")
        app.add_url_rule("/", "call", handler.__call__)
        print(json.dumps({**report, "body": app.test_client().get("/?q=ok").text}), flush=True)
        os._exit(0)
    os.wait()
`;

const APP = "import flask\napp = flask.Flask(__name__)\n";
const OK_APP = `${APP}app.add_url_rule("/", "ok", lambda: "ok")\n`;
const FACTORY =
  'import flask\ndef create_app(config=None):\n    made = flask.Flask("a")\n    made.get("/")(lambda: "ok")\n    return made\n';
const ENVELOPE = 'return {"statusCode": 200, "body": "ok"}';
const QUERY = 'return {"statusCode": 200, "body": event["queryStringParameters"]["q"]}';
const GUARD = '\nif __name__ == "__main__":\n    main()\n';
const WRAPS = "import functools\ndef _with(f):\n    return functools.wraps(f)(lambda *a: f(*a, 'ok'))\n";
const MANGUM =
  "class Mangum:\n    def __init__(self, app): self.app, self.lifespan = app, 'auto'\n    def __call__(self, event, context): ...\n";
const ASGI = "async def app(scope, receive, send): ...\n";
const event = { convention: "event" } as const;

/** The code, and the style that it gets with any warning after it, or else the error. */
type Case = [code: string | Tree, outcome: string | RegExp, scenario?: Scenario];

const cases: Case[] = [
  ['def handler(ctx): return ctx.request.args["q"]', "fission"],
  ['def main(request): return request.request.args["q"]', "fission"],
  ['def _read(c): return c.request.args["q"]\ndef handler(event): return _read(event)', "fission"],
  ['def handler(event, context=None): return event.request.args["q"]', "fission"],
  ['def main(request): return {"body": "ok"}', "fission"],
  [`${WRAPS}@_with\ndef main(context, word): return word`, "fission"],
  [
    { "main.py": "import a\ndef main(request): return a.f(request)", "a.py": 'f = lambda r: r.args["q"]' },
    /^fission .*guess.*handler_style/,
  ],
  ['def main(event=None, context=None): return "ok"', /^fission .*guess/],
  [`${APP}def handler(context): return "ok"`, /^fission .*handler_style to "wsgi"/],
  [`${APP}def run(): return "ok"`, /^fission .*not served/],
  ['app = object()\ndef run(): return "ok"', "fission"],
  [{ "main.py": 'def main(): return "ok"', "app.py": APP }, "fission"],

  ['def main(request): return request.args["q"]', "http"],
  ['def _read(r): return r.args["q"]\nasync def hello(req): return _read(req)', "http"],

  [OK_APP, "wsgi"],
  [`${OK_APP}app.run(port=0)`, "wsgi"],
  [`${OK_APP}def main(): app.run()`, "wsgi"],
  [`${APP}@app.route("/")\ndef hello(): return "ok"`, "wsgi"],
  [`${APP}@app.get("/")\ndef main(): return "ok"`, "wsgi"],
  [`${APP}def main(): return "ok"\napp.add_url_rule("/", view_func=main)`, "wsgi"],
  [OK_APP.replaceAll("app", "api"), "wsgi"],
  ['def application(env, respond):\n    respond("200 OK", [])\n    return [b"ok"]', "wsgi"],
  [FACTORY, "wsgi"],
  [`${FACTORY}def main(): create_app().run()`, "wsgi"],
  [{ "a.py": FACTORY.replace("create_app", "build"), "b.py": "" }, "wsgi", { entrypoint: "a:build()" }],
  [{ "flaskr/__init__.py": FACTORY, "flaskr/db.py": "", "setup.py": "" }, "wsgi"],
  [{ "app.py": OK_APP, "seed.py": `def main():\n    print(1)${GUARD}` }, "wsgi"],
  [
    { "src/shop/__init__.py": "", "src/shop/main.py": "from shop.web import app", "src/shop/web.py": OK_APP },
    "wsgi",
  ],
  [`${OK_APP}def handler(context): return "no"`, "wsgi", { style: "wsgi" }],
  [OK_APP, "wsgi", event],
  [ASGI, "asgi"],
  [`${MANGUM}${ASGI}handler = Mangum(app)`, "asgi"],

  [
    { "lambda_function.py": `def lambda_handler(event, context): ${QUERY}`, "util.py": "def f(): ..." },
    "lambda",
  ],
  [`async def handler(event, context): ${QUERY}`, "lambda"],
  [`def handler(event): ${QUERY}`, "lambda"],
  [`def handler(event=None, context=None): ${ENVELOPE}`, "lambda"],
  [`def handler(a, b): ${ENVELOPE}`, /^lambda .*guess/],
  [{ "index.py": `def handler(event, context): ${QUERY}` }, "yandex"],
  [
    { "index.py": `def handler(event, context): event["headers"]; ${QUERY}` },
    /^yandex .*handler_style to "lambda"/,
  ],
  [{ "index.py": `def handler(event, context): context.aws_request_id; ${QUERY}` }, "lambda"],
  [`def handler(event, context): context.token; ${QUERY}`, "yandex"],

  ['def main(): ...\ndef handle(event): return "ok"', "event", event],
  [`def lambda_handler(event, context): ${ENVELOPE}`, /^event .*Lambda.*handler_style/, event],
  [`def lambda_handler(event, context): ${ENVELOPE}`, "event", { ...event, style: "event" }],

  ["def main(a, b, c): ...", /^No style can call main\(a, b, c\) in main\.py\. Write it as main\(\), /],
  [
    'def main(req): return req.params.get("q")',
    /^No style can call .* reads \.params, which Flask's request lacks/,
  ],
  ['def main():\n    import uvicorn\n    uvicorn.run("a:b")', /^main\(\) in main\.py starts a server/],
  ["def main(*, name): ...", /^No style can call/],
  ["def handle(a, b, c): ...", /^handle\(a, b, c\) in main\.py cannot be called in the style "event"/, event],
  [
    "def main(): ...",
    /cannot be called in the style "http", which needs a function of \(request\)/,
    { style: "http" },
  ],
  [OK_APP, /cannot be called in the style "asgi"/, { style: "asgi" }],
  [ASGI, /cannot be called in the style "wsgi"/, { style: "wsgi" }],
  ["app = {}", /It defines: app \(of the type dict, which is neither WSGI nor ASGI\)/],
];

describeWith(["python3"], "Python's detection", () => {
  let results: (ProbeAnswer & { body: string })[];
  beforeAll(async () => {
    const laidOut = await Promise.all(
      cases.map(([code, , scenario]) =>
        layOut(typeof code === "string" ? { "main.py": code } : code, scenario),
      ),
    );
    const env = { ...process.env, PYTHONPATH: (await runtimeLibraries())[0] };
    const input = Buffer.from(JSON.stringify(laidOut));
    const lines = await Bun.$`python3 -S -B -c ${LOADER} < ${input}`.env(env).text();
    results = lines
      .trim()
      .split("\n")
      .filter((line) => !line.startsWith("\x1e"))
      .map((line) => JSON.parse(line));
  });

  test.each(cases.map(([code, outcome], index) => [code, `${outcome}`, outcome, index] as const))(
    "%j gives %s",
    (_code, _title, outcome, index) => {
      const { style, warnings = [], error, body } = results[index] ?? {};
      const found = error?.message ?? [style, ...warnings].join(" ");
      expect(found).toMatch(typeof outcome === "string" ? new RegExp(`^${outcome}$`) : outcome);
      // An ASGI app cannot be called as a Flask view.
      if (!error && style !== "asgi") expect(body).toMatch(style === "event" ? /"ok"/ : /^ok$/);
    },
  );
});
