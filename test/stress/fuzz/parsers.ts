// The parsers that we wrote for what tenants, their functions and their callers send.
import { expect } from "bun:test";
import { ResponseParser } from "#backends/local/http/response-parser.ts";
import { withoutRuntimeFrames } from "#backends/local/processes/failures.ts";
import { parseReference } from "#backends/pods/image-names.ts";
import { rawZip } from "#bundle/fixtures.suite.ts";
import { readUserZip } from "#bundle/index.ts";
import { toRoute } from "#functions/function-route.ts";
import { parseTemplate } from "#functions/path-template.ts";
import { isSpecializePath, normalisePath } from "#gateway/path.ts";
import { RouteTable } from "#gateway/route-table.ts";
import { prepareHeaders } from "#gateway/steps/response.ts";
import { languageNamed } from "#languages/index.ts";
import { parseDuration } from "#support/duration.ts";
import { parseQuantity } from "#support/quantity.ts";
import { validateTenantPath } from "#tenants/policy.ts";
import { bundleOfTree } from "#test/server.ts";
import { nextRuns, parseSchedule } from "#triggers/cron.ts";
import type { Stretch } from "./mutations.ts";

export interface Parser {
  samples: string[];
  /** Reads the text, and expects what must hold of any result. It may refuse the text with a `Problem`. */
  read(text: string): unknown;
  /** Where less than a request's megabyte can reach it. */
  longest?: number;
  /** What a careless pattern would read in quadratic time. These are always tried. */
  traps?: Stretch[];
}

const HEAD_BYTES = 64 * 1024;

const runOf = (repeated: string, before = ""): Stretch[] => [{ before, repeated, after: "!" }];

function responseIn(text: string, pieceLength: number) {
  const bytes = Buffer.from(text, "latin1");
  const heard = { head: undefined, body: "", hasEnded: false, isRefused: false };
  const parser = new ResponseParser("GET", {
    onHead: ({ status, headers }) => Object.assign(heard, { head: [status, ...headers] }),
    onData: (data) => Object.assign(heard, { body: heard.body + data.toString("latin1") }),
    onEnd: () => Object.assign(heard, { hasEnded: true }),
  });
  try {
    for (let at = 0; at < bytes.length && !heard.hasEnded; at += pieceLength)
      parser.feed(bytes.subarray(at, at + pieceLength));
  } catch {
    heard.isRefused = true;
  }
  return heard;
}

/** Whatever the code, its adapter goes in and comes out again without changing a byte of it. */
function codeIn(name: string, file: string, samples: string[], beside = {}): Parser {
  const language = languageNamed(name);
  return {
    samples,
    read(text) {
      const bundle = bundleOfTree({ ...beside, [file]: text });
      language.needsBuild(bundle);
      const entrypoint = language.entrypointOf(bundle);
      language.buildScript?.plan(bundle, { entrypoint });
      const { files, bare } = language.adapt(bundle, entrypoint);
      const back = bare ? language.fromBare(bare) : language.withoutAdapter({ ...bundle, files });
      expect(back.hash).toBe(bundle.hash);
    },
  };
}

const zip = await rawZip([
  ["fn/"],
  ["fn/main.py", "def main(): pass\n".repeat(9)],
  ["fn/lib/a.py", "a", { level: 0 }],
  ["fn/link", "lib/a.py", { unixMode: 0o120777 }],
]);

export const parsers: Record<string, Parser> = {
  "build scripts": {
    ...codeIn(
      "nodejs",
      "package.json",
      [
        '{"engines":{"node":">=20.1"},"packageManager":"pnpm@9.1.0","scripts":{"build":"tsc --outDir js && cp -r a b > c"}}',
      ],
      { "index.js": "" },
    ),
    traps: ["cp -a ", "cp ", ">", " -o="].map((repeated) => ({
      before: '{"scripts":{"build":"',
      repeated,
      after: '"}}',
    })),
  },
  "pyproject.toml": {
    ...codeIn(
      "python",
      "pyproject.toml",
      [
        '[project]\ndependencies = ["six"]\n[tool.poetry.dependencies]\npython = "^3.9 || ~3.8"\n[[tool.uv.index]]\nurl = "a"\n',
      ],
      { "main.py": "" },
    ),
    traps: [...runOf("\n"), { before: '[tool.poetry.dependencies]\npython = "', repeated: "^", after: '"' }],
  },
  ".python-version": {
    ...codeIn("python", ".python-version", ["# Pinned\n3.12.1\n"], { "main.py": "" }),
    traps: runOf("\n"),
  },
  durations: {
    samples: ["1h30m", "1.5s", "250ms", "7d"],
    traps: runOf("1"),
    read: (text) => expect(parseDuration(text) ?? 0).toBeWithin(0, Infinity),
  },
  quantities: {
    samples: ["256Mi", "0.5", "500m", "+1.5e3"],
    traps: runOf("1"),
    read: (text) => expect(parseQuantity(text) ?? 0).toBeGreaterThanOrEqual(0),
  },
  schedules: {
    samples: ["*/5 1-3,7 * jan-jun mon", "0 0 12 29 2 ?", "@every 1h30m", "CRON_TZ=Asia/Tokyo @daily"],
    read(text) {
      const now = new Date("2025-01-01T00:00:00Z");
      const times = [now.getTime(), ...nextRuns(parseSchedule(text), now).map(Date.parse)];
      expect(times).toEqual([...new Set(times)].sort((a, b) => a - b));
    },
  },
  routes: {
    samples: ["/users/{id:[0-9]+}/{name}", "/y/{year:\\d{4}}.json", "/files/{rest:.*}"],
    read(text) {
      if (validateTenantPath(text)) return;
      const example = parseTemplate(text).map((part) => part.text ?? "2025");
      const { pathname } = new URL(`http://host${example.join("")}`);
      const route = { ...toRoute({ namespace: "n", name: "f" }, { url: "/", methods: ["GET"] }), path: text };
      const found = new RouteTable([route]).match("GET", normalisePath(pathname), "host");
      if (!text.includes(":")) expect(found).toHaveProperty("route");
    },
  },
  "request paths": {
    samples: ["/a/b%2Fc//d/", "/v2/specialize", "/%D1%8F/%2e%2ex/%252e"],
    longest: HEAD_BYTES,
    read(text) {
      const { raw, decoded } = normalisePath(new URL(`http://host/${text}`).pathname);
      isSpecializePath(raw);
      expect(decodeURIComponent(raw).split("/")).not.toContain("..");
      expect(decoded.split("/")).toHaveLength(raw.split("/").length);
    },
  },
  cookies: {
    samples: ["a=1; Path=/x; Domain=example.test; HttpOnly", "b=2;path = /fn/other ;PATH=/"],
    longest: HEAD_BYTES,
    read(text) {
      const headers = new Headers({ "set-cookie": text.replace(/[^\t -~]/g, "") });
      const route = toRoute(
        { namespace: "own", name: "f" },
        { url: text.length % 2 ? "/f" : "/f/*", methods: [] },
      );

      prepareHeaders(headers, {
        arrival: { pathname: "/fn/own/f", requestId: "r" },
        match: { route, path: "/" },
      });
      const attributes = headers.get("set-cookie").split(";").slice(1);
      expect(attributes.filter((it) => /^\s*(path|domain)\s*=/i.test(it))).toEqual([
        expect.stringMatching(/^ Path=\/fn\/own(\/|$)/),
      ]);
    },
  },
  "functions' responses": {
    samples: [
      "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\nX-A: b\r\n\r\nhello",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nhe\r\n3\r\nllo\r\n0\r\nT: 1\r\n\r\n",
      "HTTP/1.0 500\r\nConnection: close\r\n\r\nuntil the end",
    ],
    read: (text) => expect(responseIn(text, 1 + (text.length >> 7))).toEqual(responseIn(text, text.length)),
  },
  "images' names": {
    samples: ["node:22", "registry.example.com:5000/a/b:1.0@sha256:abc"],
    traps: runOf(":"),
    read: (text) => expect(parseReference(text).host).not.toContain("/"),
  },
  zips: {
    samples: [Buffer.from(zip).toString("latin1")],
    async read(text) {
      const { files } = await readUserZip(Buffer.from(text, "latin1"));
      for (const { path } of files) expect(path).not.toMatch(/(^|\/)\.{0,2}(\/|$)/);
    },
  },
  Go: codeIn("go", "handler.go", [
    'package main\n\nimport (\n\th "net/http"\n)\n\nvar (\n\ta = `x`\n)\n\n/* c */ func Handler(w h.ResponseWriter, r *h.Request) {}\n',
    '// A snippet.\nfunc Handler(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "a\\"b", \'c\') }',
  ]),
  Python: {
    ...codeIn("python", "app.py", ["from lib import a, main\n\nasync def run():\n    return 'ok'\n"]),
    traps: runOf("import ", "from "),
  },
  "Python's requirements": codeIn("python", "requirements.txt", ["# c\n  -r more.txt\nsix==1.16\n"], {
    "main.py": "def main(): pass",
  }),
  PHP: codeIn("php", "app.php", [
    '<?php\nnamespace A\\B;\n// c\n/* d */ class C { function m() {} }\nfunction &run($c) { echo "a{$c}", <<<T\n}\nT;\n}\n?> html',
  ]),
  Ruby: codeIn("ruby", "app.rb", ["# c\nclass A\n  def m; end\nend\n\ndef run(context)\n  'ok'\nend\n"]),
  Gemfiles: {
    ...codeIn("ruby", "Gemfile", ["source 'x'\n# c\n  gem 'rack'\n"], { "app.rb": "def handler; end" }),
    traps: runOf("\r"),
  },
  Perl: codeIn("perl", "app.pl", ["use strict;\nsub { return 'ok' };\n__END__\ntext"]),
  "Node's manifests": {
    ...codeIn("nodejs", "package.json", ['{"main": "./a.js", "dependencies": {"b": "1"}}'], {
      "a.js": "",
      "b.js": "",
    }),
    traps: [{ before: '{"main": "', repeated: ".", after: '/a.js"}' }],
  },
  "stack traces": {
    samples: [
      "Error: no\n    at f (/userfunc/a.js:1:2)\n    at run (node:internal/x:3:4)\nNode.js v22.1.0\n",
    ],
    traps: runOf("\n"),
    read: (text) => expect(withoutRuntimeFrames(text)).not.toMatch(/^ +at run \(node:/m),
  },
};
