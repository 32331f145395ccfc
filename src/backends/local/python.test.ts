import { afterAll, beforeAll, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { runtimeLibraries } from "#runtimes/python/libraries.suite.ts";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { type Bench, type Code, startBench, withVariables } from "./engine.suite.ts";

describeWith(["python3"], "Python", () => {
  let bench: Bench;
  beforeAll(async () => {
    bench = await startBench();
    await bench.environment("python", "python", { resources: { limits: { memory: "128Mi" } } });
  });
  afterAll(() => bench.stop());

  const deploy = (name: string, code: Code, entrypoint = "") =>
    bench.deploy(name, code, { in: "python", entrypoint, requestsPerPod: 50 });

  test.each<[string, Code, string]>([
    ["bare-file", "def run(): return 'ok'", "ignored.run"],
    ["default", { "main.py": "import requests, redis, dateutil, httplib2\ndef main(): return 'ok'" }, ""],
    ["bare-word", { "main.py": "def run(): return 'ok'" }, "run"],
    ["dotted", { "a/b.py": "def run(): return (part for part in 'ok')" }, "a.b.run"],
  ])("entrypoint: %s", async (name, code, entrypoint) => {
    await deploy(name, code, entrypoint);
    expect(await bench.text(name)).toBe("ok");
  });

  test("handlers read Flask's request, on the stock routes", async () => {
    await deploy(
      "flask",
      `from flask import request
def main(): return request.get_data() or {"path": request.path, "x": request.args["x"]}, 201, {"Set-Cookie": ["a=1", "b=2"]}`,
    );
    const { status, text, headers } = await bench.call("flask", { path: "/caf%C3%A9?x=1" });
    expect([status, JSON.parse(text), headers.getSetCookie()]).toEqual([
      201,
      { path: "/café", x: "1" },
      ["a=1", "b=2"],
    ]);
    const body = randomBytes(2_000_000);
    expect(body.equals(await (await bench.answer("flask", { method: "PUT", body })).response.bytes())).toBe(
      true,
    );
    expect(await bench.call("flask", { method: "HEAD", path: "/?x=1" })).toMatchObject({
      status: 201,
      text: "",
    });
    expect((await bench.call("flask", { method: "PATCH" })).status).toBe(405);
    expect(await bench.call("flask", { path: "/healthz" })).toMatchObject({ status: 200, text: "" });
  });

  test("hundreds of calls run side by side in 128 MB, each with a whole stack", async () => {
    const code = `import threading
all = threading.Barrier(200)
def main(): return f"{all.wait(60)} {threading.stack_size(8 << 20) >> 20}"`;
    await bench.deploy("threads", code, { in: "python", requestsPerPod: 200 });
    const places = await Promise.all(Array.from({ length: 200 }, () => bench.text("threads")));
    expect(new Set(places.filter((place) => place.endsWith(" 8"))).size).toBe(200);
  });

  test.each<[string, Code, string, RegExp]>([
    ["syntax", { "main.py": "\ndef main(:" }, "", /could not be loaded.*main\.py", line 2.*SyntaxError/s],
    ["no-module", { "main.py": "" }, "app.run", /entrypoint "app.run" is wrong.*no module "app"/],
    ["no-function", { "main.py": "def run(): pass" }, "", /no function "main".*run/],
    ["no-dependency", { "main.py": "import absent" }, "", /could not be loaded.*No module named 'absent'/s],
    ["argument", "def main(context): pass", "", /raised TypeError.*'context'/s],
  ])("failure: %s", async (name, code, entrypoint, cause) => {
    await deploy(name, code, entrypoint);
    expect(await bench.call(name)).toMatchObject({ status: 500, failure: expect.stringMatching(cause) });
  });

  test.if(Bun.which("prlimit") !== null)("a hog runs out of memory", async () => {
    await deploy("hog", "def main(): return str(len(bytearray(200 << 20)))");
    expect((await bench.call("hog")).failure).toStartWith(
      "The function ran out of memory: its limit is 128Mi.",
    );
  });

  test.if(Bun.which("prlimit") !== null)(
    "code that uses up its memory as it loads is told of memory_mb",
    async () => {
      await deploy("crumbs", "kept = None\nfor number in range(10 ** 9): kept = (kept, number)");
      expect((await bench.call("crumbs")).failure).toMatch(/^The function ran out of memory.*memory_mb/);
    },
  );

  test.if(Bun.which("prlimit") !== null)("a waiting call does not get the process that ran out", async () => {
    const code = `from flask import request
calls = []
def main():
    calls.append(1)
    return str(len(bytearray(200 << 20) if request.args else calls))`;
    await bench.deploy("spent", code, { in: "python", concurrency: 1, requestsPerPod: 1 });
    const [hog, next] = await Promise.all([bench.call("spent", { path: "/?hog=1" }), bench.call("spent")]);
    expect(hog.failure).toStartWith("The function ran out of memory");
    expect(next.text).toBe("1");
  });

  test("the stock build installs with pip", async () => {
    const source = await bench.archive({
      "requirements.txt": "six==1.16.0",
      "main.py": "import os\ndef main(): return sorted(os.listdir(os.path.dirname(__file__)))",
    });
    await bench.package("pip", { source, environment: bench.key("python") });
    await bench.function("pip", { in: "python" });
    expect((await bench.built("pip")).status).toMatchObject({ buildstatus: "succeeded" });
    expect(await bench.text("pip")).toContain("six-1.16.0.dist-info");
  });

  test("without an interpreter, it says how to get one", async () => {
    await using own = await startBench();
    using _ = withVariables({ PATH: scratchDirectory() });
    const status = await own.engine.languageStatus("python");
    expect(status).toEqual({ available: false, reason: expect.stringContaining("apt-get install python3") });
  });

  test("without pip, a virtual environment's own Flask and gevent serve, if it has them", async () => {
    expect(await bench.engine.languageStatus("python")).toEqual({ available: true });
    const venv = scratchDirectory();
    await Bun.$`python3 -m venv --without-pip ${venv}`;
    const statusWith = async (PYTHONPATH: string) => {
      await using own = await startBench({ cacheDirectory: scratchDirectory() });
      using _ = withVariables({ PATH: `${join(venv, "bin")}:${process.env.PATH}`, PYTHONPATH });
      return await own.engine.languageStatus("python");
    };
    expect(await statusWith("")).toEqual({
      available: false,
      reason: expect.stringContaining("need Flask and gevent"),
    });
    const libraries = (await runtimeLibraries()).join(":");
    expect(await statusWith(libraries)).toEqual({ available: true });
  });
});
