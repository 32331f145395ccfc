import { describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { CALL_HEADER, REPORT_MARK, REPORT_VARIABLE, RESULT_MARK } from "#backends/pods/contract.ts";
import { earlyAnswers, expectHeldAnswers } from "#test/early-answers.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { type Hosted, hosted, hostNames, type Scenario } from "./hosts.suite.ts";
import { runtimeLibraries } from "./libraries.suite.ts";

const WSGI = `
import flask, os, threading, time
app, ten = flask.Flask(__name__), threading.Barrier(10)
app.add_url_rule("/healthz", "health", lambda: ("mine", 503))
app.add_url_rule("/v2/specialize", "mine", lambda: "mine", methods=["POST"])
app.add_url_rule("/echo", "echo", lambda: flask.request.get_data(), methods=["PATCH"])
app.add_url_rule("/meet", "meet", lambda: str(ten.wait(20)))
@app.get("/last")
def last():
    os.kill(os.getpid(), 15)
    time.sleep(0.5)
    return "finished"
`;

const ASGI = `
import asyncio, os
async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        await receive()
        scope["state"].update(waiting=[], all=asyncio.Event())
        await send({"type": "lifespan.startup.complete"})
        await receive()
        print("shut down")
        return await send({"type": "lifespan.shutdown.complete"})
    status, body, state, message = 200, b"", scope["state"], {"more_body": True}
    while message["more_body"]:
        message = await receive()
        body += message["body"]
    if scope["path"] == "/healthz": status, body = 503, b"mine"
    if scope["path"] == "/meet":
        body = b"%d" % len(state["waiting"])
        state["waiting"].append(1)
        if len(state["waiting"]) == 10: state["all"].set()
        await state["all"].wait()
    if scope["path"] == "/last":
        os.kill(os.getpid(), 15)
        body = await asyncio.sleep(0.5, b"finished")
    await send({"type": "http.response.start", "status": status})
    await send({"type": "http.response.body", "body": body})
`;

const FAILING_STARTUP = `
async def app(scope, receive, send):
    await receive()
    try: raise ValueError("no database")
    finally: await send({"type": "lifespan.startup.failed"})
`;

/** Fission's image has no ASGI server but the one that a build adds. */
async function withServer(tree: string, scenario: Scenario): Promise<Hosted> {
  const [, server] = await runtimeLibraries();
  return hosted(tree, { ...scenario, built: scenario.host === "fission" ? { server } : {} });
}

async function expectTenAtOnce(running: Hosted): Promise<void> {
  const replies = await Promise.all(Array.from({ length: 10 }, () => running.call("/meet")));
  expect(replies.map(({ text }) => text).sort()).toEqual([..."0123456789"]);
}

describeWith(["python3"], "the Python adapter's hosts", () => {
  describe.each(hostNames.map((host) => [host]))("%s", (host) => {
    test.each([
      ["wsgi", WSGI],
      ["asgi", ASGI],
    ])("a %s app owns its requests, takes ten at once, and finishes on SIGTERM", async (style, code) => {
      await using running = await (style === "asgi" ? withServer : hosted)(code, { host });
      expect(await running.probe()).toEqual({ version: "v7", style } as never);
      expect(await running.call("/healthz")).toMatchObject({ status: 503, text: "mine" });
      const body = randomBytes(5_000_000);
      expect((await running.call("/echo", { method: "PATCH", body })).bytes.equals(body)).toBe(true);
      await expectTenAtOnce(running);

      expect((await running.call("/last")).text).toBe("finished");
      expect((await running.child.exited).succeeded).toBe(true);
      expect(running.output.includes("shut down")).toBe(style === "asgi");
    });

    test("a handler gets the caller's address, and no proxy's", async () => {
      const code = `def main(event, context):
    return {"statusCode": 200, "body": event["requestContext"]["identity"]["sourceIp"]}`;
      await using running = await hosted(code, { host, style: "lambda" });
      const seen = async (headers: Record<string, string>) => (await running.call("/", { headers })).text;
      const sent = "198.51.100.1, 203.0.113.7";
      // Fission's router adds the address of the gateway that called it.
      const relayed = host === "fission" ? `${sent}, 10.0.0.5` : sent;
      expect(await seen({ "x-forwarded-prefix": "/shop", "x-forwarded-for": relayed })).toBe("203.0.113.7");
      expect(await seen({ "x-forwarded-for": sent })).toBe("203.0.113.7");
    });

    test("an app gets every byte of a header", async () => {
      const code = `import flask
app = flask.Flask(__name__)
app.add_url_rule("/", "word", lambda: flask.request.headers["x-word"].encode("latin-1"))`;
      await using running = await hosted(code, { host });
      // Read as Latin-1, the last byte of each word is white space.
      for (const word of ["voilà", "стих"]) {
        const headers = { "x-word": Buffer.from(word).toString("latin1") };
        expect((await running.call("/", { headers })).text).toBe(word);
      }
    });

    test("a startup that fails is a load error, with its line", async () => {
      await using running = await withServer(FAILING_STARTUP, { host });
      const error =
        host === "pods"
          ? JSON.parse(readFileSync(running.terminationLog, "utf8"))
          : (await running.probe()).error;
      const message = "The app's startup failed: ValueError: no database";
      expect(error).toEqual({ kind: "exception", message, file: "main.py", line: 4 });
    });
  });

  describe("fission", () => {
    test.each(["wsgi", "asgi"])("an answer of %s waits for the end of its request", async (style) => {
      await using running = await withServer(earlyAnswers[style], { host: "fission", style });
      await expectHeldAnswers(running.address);
      const offer = { connection: "upgrade", upgrade: "h2c" };
      expect((await running.call("/ignore", { headers: offer })).text).toBe("ignored");
    });

    test("a restarted container serves at once, and its fetcher may specialize it again", async () => {
      await using running = await hosted(WSGI, { host: "fission" });
      await running[Symbol.asyncDispose]();
      await running.startContainer();
      await expectTenAtOnce(running);
      expect(await running.specialize()).toMatchObject({ status: 200, text: "ok" });
      const routed = { method: "POST", headers: { "x-fission-function-name": "shop" } };
      expect((await running.call("/v2/specialize", routed)).text).toBe("mine");
    });

    test("an ASGI app that was not built is told how to get a server", async () => {
      await using running = await hosted(ASGI, { host: "fission" });
      expect((await running.probe()).error?.message).toContain('Set handler_style to "asgi"');
      expect((await running.call()).status).toBe(500);
    });
  });

  describe("pods", () => {
    test("a pod reports its load, and answers only its own function's calls", async () => {
      const variables = { [REPORT_VARIABLE]: "1", SLESS_FUNCTION: "acme/shop" };
      const code = {
        "main.py": "import flask\ndef main(): return [flask.request.path, *flask.request.headers.keys()]",
      };
      await using running = await hosted(code, { host: "pods", variables });
      await eventually(() =>
        expect(running.output).toContain(`${REPORT_MARK}{"version": "v7", "style": "fission"}`),
      );
      const seen = await running.json("/health", { headers: { [CALL_HEADER]: "acme/shop" } });
      expect(seen).toEqual(["/health", "Host", "Connection"].map(() => expect.not.stringMatching(/sless/i)));
      expect((await running.call("/", { headers: { [CALL_HEADER]: "acme/other" } })).status).toBe(421);
    });

    test("a single run calls an app once, within its lifespan", async () => {
      const variables = { SLESS_EVENT: btoa('{"a": 1}') };
      await using running = await hosted(ASGI, { host: "pods", variables });
      await running.child.exited;
      const [log, result = ""] = running.output.split(RESULT_MARK);
      expect([log, JSON.parse(result)]).toMatchObject([
        "\x1e[v/v7]\nshut down\n",
        { status: 200, body: '{"a": 1}' },
      ]);
    });
  });
});
