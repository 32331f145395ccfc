import { beforeAll, describe, expect, test } from "bun:test";
import type { LoadError } from "#languages/adapter.ts";
import { adapterContract, BARE_FAILURE, driving } from "#languages/driver.suite.ts";
import { python } from "#languages/python/language.ts";
import type { Tree } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { interpreter, runtimeLibraries } from "./libraries.suite.ts";

/** The least of a host. Like Fission's, it searches the function's folder last. */
const DRIVER = `
import http.client, json, socket, sys
*libraries, folder, calls = sys.argv[1:]
sys.path += [*libraries, folder]
import sless_adapter
listener = socket.create_server(("127.0.0.1", 0))
sless_adapter.handler.serve(listener)
connection, replies = http.client.HTTPConnection(*listener.getsockname()), []
for call in json.loads(calls):
    connection.request("GET", call["path"], headers=call["headers"])
    reply = connection.getresponse()
    replies.append({"status": reply.status, "headers": dict(reply.headers), "body": reply.read().decode()})
print(json.dumps(replies))
`;

let libraries: string[];
const drive = driving(python, () => [interpreter().executable, "-S", "-c", DRIVER, ...libraries]);

async function expectOk(tree: Tree, entrypoint?: string): Promise<void> {
  const { probe, reply } = await drive(tree, { entrypoint });
  expect(probe.error).toBeUndefined();
  expect(reply).toMatchObject({ status: 200, body: "ok" });
}

const call = (source: string) =>
  drive({ "main.py": `import asyncio, flask, sys\n${source}` }, { path: "/?q=1" });

describeWith(["python3"], "the Python adapter", () => {
  beforeAll(async () => {
    libraries = await runtimeLibraries();
  });

  adapterContract(drive, {
    "main.py": [
      "import itertools, os",
      'text, calls = os.environ["GREETING"], itertools.count(1)',
      'def main(): return f"{text} {next(calls)}"',
    ].join("\n"),
  });

  describe("handlers", () => {
    test.each([
      ['def main(): return flask.request.args["q"]', 200, "1"],
      ['def handler(context): return context.request.args["q"]', 200, "1"],
      ['def main(name="world"): return name', 200, "world"],
      ['async def main(): await asyncio.sleep(0); return flask.request.args["q"]', 200, "1"],
      ['def main(): return "a", 201', 201, "a"],
      ['def main(): return flask.Response("a", 202)', 202, "a"],
      ['def main(): return {"body": "a"}', 200, "a"],
      ['def main(): return {"body": {"a": 1}, "status": 201}', 201, '{"a":1}\n'],
      ['def main(): return {"status": 404}', 404, ""],
      ['def main(): return {"status": "ok"}', 200, '{"status":"ok"}\n'],
      ['def main(): return {"status": 1}', 200, '{"status":1}\n'],
      ['def main(): return {"body": "a", "id": 1}', 200, '{"body":"a","id":1}\n'],
      ["def main(): return {}", 200, "{}\n"],
      ["def main(): return 42", 200, "42\n"],
      ["def main(): pass", 200, ""],
      ["def main(): flask.abort(403)", 403, expect.stringContaining("Forbidden")],
    ])("%s answers %d", async (source, status, body) => {
      expect((await call(source)).reply).toMatchObject({ status, body });
    });

    test("an envelope's headers are sent", async () => {
      const { reply } = await call(
        'def main(): return {"body": "a", "headers": {"Content-Type": "text/csv"}}',
      );
      expect(reply.headers["Content-Type"]).toBe("text/csv");
    });

    test.each(['raise ValueError("secret")', 'sys.exit("secret")'])(
      "%s gives a bare 500",
      async (statement) => {
        const { reply, stderr } = await call(`def main(): ${statement}`);
        expect(reply).toMatchObject(BARE_FAILURE);
        expect(stderr).toMatch(/main\.py", line 2[\s\S]*secret/);
      },
    );
  });

  describe("loading", () => {
    test.each([
      ["run", "main.py"],
      ["api.run", "api.py"],
      ["api.py.run", "api.py"],
      ["api.run", "api/__init__.py"],
      ["src.api.run", "src/api.py"],
      ["src/api.run", "src/api.py"],
      ["my-api.v2.run", "my-api.v2.py"],
      ["http/api.run", "http/api.py"],
      ["src/api.py", "src/api.py"],
      ["src/api", "src/api.py"],
    ])("%s is in %s, with a BOM and CRLF", (entrypoint, path) => {
      const name = entrypoint.endsWith("run") ? "run" : "handler";
      return expectOk({ "main.py": "", [path]: `\uFEFFdef ${name}():\r\n    return "ok"\r\n` }, entrypoint);
    });

    test("a file in a folder imports its neighbours either way", () =>
      expectOk(
        {
          "src/api.py": "from . import a\nimport b\ndef main(): return a.t + b.t",
          "src/a.py": 't = "o"',
          "src/b.py": 't = "k"',
        },
        "src.api.main",
      ));

    test("the user's modules win over those the runtime has already imported", () =>
      expectOk({
        "main.py": "import calendar, click\ndef main(): return calendar.t + click.t",
        "calendar.py": 't = "o"',
        "click/__init__.py": 't = "k"',
      }));

    test("but a Flask that cannot be imported and an installed backport do not", () =>
      expectOk({
        "main.py": 'import enum, flask, statistics\ndef main(): return flask.request.method and "ok"',
        "flask/__init__.py": "raise ImportError",
        "enum/__init__.py": "raise ImportError",
        "statistics.py": "raise ImportError",
        "old-1.0.dist-info/RECORD": "enum/__init__.py,,\nflask/__init__.py,,\nstatistics.py,,",
      }));
  });

  describe("code that does not load", () => {
    const at = (line: number, file = "main.py") => ({ file, line });

    test.each<[string, Tree, LoadError]>([
      ["syntax", { "main.py": "\n\ndef main(:" }, { kind: "syntax", message: "SyntaxError: ", ...at(3) }],
      [
        "syntax in an imported file",
        { "main.py": "import lib.a", "lib/a.py": "\n  a = 1" },
        { kind: "syntax", message: "IndentationError: ", ...at(2, "lib/a.py") },
      ],
      [
        "a file in UTF-16",
        { "main.py": "import lib.a", "lib/a.py": Buffer.from("\uFEFFa = 1", "utf16le") },
        { kind: "syntax", message: "Save it as UTF-8", file: "lib/a.py" },
      ],
      [
        "a missing package",
        { "main.py": "\nimport acme.db" },
        {
          kind: "dependency",
          message: '"acme". Add the package that provides it to requirements.txt',
          ...at(2),
        },
      ],
      [
        "a missing file",
        { "main.py": "import lib.gone", "lib/a.py": "" },
        { kind: "dependency", message: '"lib.gone". Check its name', ...at(1) },
      ],
      [
        "an error inside a package",
        {
          "main.py": "\nimport db",
          "db/__init__.py": "{}['host']",
          "db-1.dist-info/RECORD": "db/__init__.py,,",
        },
        { kind: "exception", message: "KeyError: 'host'", ...at(2) },
      ],
      [
        "a library that finds no memory",
        { "main.py": "try: raise MemoryError\nexcept MemoryError: raise ImportError('reinstall')" },
        { kind: "exception", message: "ran out of memory. Raise memory_mb.", ...at(2) },
      ],
      [
        "an exit",
        { "main.py": "import sys\nsys.exit(3)" },
        { kind: "exception", message: "sys.exit(3)", ...at(2) },
      ],
      [
        "an interrupt",
        { "main.py": "raise KeyboardInterrupt" },
        { kind: "exception", message: "KeyboardInterrupt", ...at(1) },
      ],
      [
        "no handler",
        { "main.py": "from os.path import join\ndef a(): pass\ndef b(): pass" },
        {
          kind: "entrypoint",
          message: 'main.py has no app, and no function named "main" or "handler". It defines: a, b.',
        },
      ],
    ])("%s is told to the probe alone", async (_, tree, expected) => {
      const { probe, reply, stderr } = await drive(tree);
      expect(probe.error).toEqual({ ...expected, message: expect.stringContaining(expected.message) });
      expect(stderr).toContain(expected.message);
      expect(reply).toMatchObject(BARE_FAILURE);
    });

    test("an entrypoint in no file lists the files", async () => {
      const { probe } = await drive({ "main.py": "", "lib/a.py": "" }, { entrypoint: "app.run" });
      expect(probe.error?.message).toBe(
        'The entrypoint "app.run" matches no file. The Python files are: lib/a.py, main.py.',
      );
    });
  });
});
