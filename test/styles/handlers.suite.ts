// Each handler style that is a function, in both languages. They need no build.
import { expect, test } from "bun:test";
import { sha256Hex } from "#support/sha256.ts";
import type { Tree } from "#test/files.ts";
import { DEPLOY_MS } from "./apps.suite.ts";
import type { Door } from "./doors.ts";
import { EVERY_BYTE } from "./requests.ts";
import { send } from "./send.ts";

const DIGEST = `const digest = (bytes) => require("node:crypto").createHash("sha256").update(bytes).digest("hex");
const word = require("node:fs").readFileSync("data/word.txt", "utf8");
`;
const HASHLIB = `import base64, hashlib, json
word = open("data/word.txt").read()
def digest(data): return hashlib.sha256(data).hexdigest()
`;
const NODE_BYTES = 'Buffer.from(event.body, event.isBase64Encoded ? "base64" : "utf8")';
const PYTHON_BYTES =
  'base64.b64decode(event["body"]) if event["isBase64Encoded"] else event["body"].encode()';

/** Each answers 201 with the call's method, its query's `q`, the digest of its body, and the text of a file. */
const handlers: [runtime: string, style: string, code: Tree][] = [
  [
    "nodejs",
    "fission",
    {
      "index.js": `${DIGEST}module.exports = async ({ request }) =>
        Response.json([request.method, request.query.q, digest(request.rawBody), word], { status: 201 });`,
    },
  ],
  [
    "nodejs",
    "http",
    {
      "index.js": `${DIGEST}module.exports = (req, res) =>
        res.status(201).json([req.method, req.query.q, digest(req.rawBody), word]);`,
    },
  ],
  [
    "nodejs",
    "fetch",
    {
      "index.mjs": `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);
        ${DIGEST}export default {
          async fetch(request) {
            const [q, bytes] = [new URL(request.url).searchParams.get("q"), Buffer.from(await request.arrayBuffer())];
            return Response.json([request.method, q, digest(bytes), word], { status: 201 });
          },
        };`,
    },
  ],
  [
    "nodejs",
    "lambda",
    {
      "index.js": `${DIGEST}exports.handler = async (event) => ({
        statusCode: 201,
        body: JSON.stringify([event.requestContext.http.method, event.queryStringParameters.q, digest(${NODE_BYTES}), word]),
      });`,
    },
  ],
  [
    "nodejs",
    "yandex",
    {
      "index.js": `${DIGEST}module.exports.handler = async function (event, context) {
        if (!context.getPayload) throw new Error("This is not Yandex's context.");
        const body = JSON.stringify([event.httpMethod, event.queryStringParameters.q, digest(${NODE_BYTES}), word]);
        return { statusCode: 201, body };
      };`,
    },
  ],
  [
    "python",
    "fission",
    {
      "main.py": `${HASHLIB}def handler(context):
    request = context.request
    return [request.method, request.args["q"], digest(request.get_data()), word], 201
`,
    },
  ],
  [
    "python",
    "http",
    {
      "main.py": `${HASHLIB}def main(request):
    return [request.method, request.args["q"], digest(request.get_data()), word], 201
`,
    },
  ],
  [
    "python",
    "lambda",
    {
      "lambda_function.py": `${HASHLIB}def lambda_handler(event, context):
    method, q = event["requestContext"]["http"]["method"], event["queryStringParameters"]["q"]
    return {"statusCode": 201, "body": json.dumps([method, q, digest(${PYTHON_BYTES}), word])}
`,
    },
  ],
  [
    "python",
    "yandex",
    {
      "index.py": `${HASHLIB}def handler(event, context):
    method, q = event["httpMethod"], event["multiValueQueryStringParameters"]["q"][0]
    assert context.token is None or context.token["access_token"]
    return {"statusCode": 201, "body": json.dumps([method, q, digest(${PYTHON_BYTES}), word])}
`,
    },
  ],
];

const bodies: [type: string, body: Buffer][] = [
  ["application/json", Buffer.from('{\n "id": 9007199254740993 }')],
  ["application/json", Buffer.from('{"broken": ')],
  ["application/json", Buffer.from(JSON.stringify({ text: "é".repeat(1 << 20) }))],
  ["application/octet-stream", Buffer.alloc(2 << 20, EVERY_BYTE)],
  ["application/x-www-form-urlencoded", Buffer.from("a=%zz&b=1+2")],
  ["text/plain; charset=x-none", EVERY_BYTE],
];

const UNAUTHORIZED = {
  nodejs: { "index.js": 'exports.handler = async (event) => ({ statusCode: 401, body: "no" });' },
  python: {
    "lambda_function.py":
      'def lambda_handler(event, context):\n    return {"statusCode": 401, "body": "no"}\n',
  },
};

const EVENTS = {
  nodejs: {
    "handler.js": "exports.handle = async (event, { method, path }) => [event.n + 1, method, path];",
  },
  python: {
    "handler.py": 'def handle(event, context):\n    return [event["n"] + 1, context.method, context.path]\n',
  },
};

const UNCALLABLE = [
  ["nodejs", { "index.js": "module.exports = { answer: 42 };" }, /answer/],
  ["python", { "main.py": "def main(a, b, c, d):\n    return a\n" }, /main\(a, b, c, d\)/],
] as const;

export function handlersSuite(door: Door) {
  test.each(handlers)(
    "a %s handler of the style %s gets the exact bytes of any body, and its own files",
    async (runtime, style, code) => {
      // On the sless API a plain function is `event` unless it is told otherwise.
      const told = door.plainStyle === "event" && style !== "fetch" ? style : undefined;
      await using fn = await door.deploy({
        runtime,
        style: told,
        code: { ...code, "data/word.txt": "here" },
      });
      expect(fn.style).toBe(style);
      // A handler of the style `fission` gets GET and POST from the command line.
      const method = style === "fission" ? "POST" : "PATCH";
      for (const [type, body] of bodies) {
        const answer = await send(fn.url, {
          method,
          path: "?q=%C3%A9",
          headers: { "content-type": type },
          body,
        });
        expect([type, answer.status]).toEqual([type, 201]);
        expect(JSON.parse(answer.body.toString())).toEqual([method, "é", sha256Hex(body), "here"]);
      }
    },
    DEPLOY_MS,
  );

  test.each(Object.entries(EVENTS))(
    "a %s handler of the style event takes and gives JSON",
    async (runtime, code) => {
      await using fn = await door.deploy({
        runtime,
        code,
        style: door.plainStyle === "event" ? undefined : "event",
      });
      const answer = await fetch(fn.url, { method: "POST", body: '{"n": 1}' });
      expect([fn.style, fn.warnings, await answer.json()]).toEqual(["event", "", [2, "POST", "/"]]);
    },
    DEPLOY_MS,
  );

  test.each(Object.entries(UNAUTHORIZED))(
    "an unchanged %s Lambda handler answers 401, or else the deploy warns",
    async (runtime, code) => {
      await using fn = await door.deploy({ runtime, code });
      const answer = await fetch(fn.url);
      if (door.plainStyle === "event")
        expect([fn.style, fn.warnings]).toEqual(["event", expect.stringContaining("handler_style")]);
      else expect([fn.style, answer.status, await answer.text()]).toEqual(["lambda", 401, "no"]);
    },
    DEPLOY_MS,
  );

  test.each(UNCALLABLE)(
    "%s code that no style can call is a red deploy that says what was found",
    (runtime, code, found) => expect(door.deploy({ runtime, code })).rejects.toThrow(found),
    DEPLOY_MS,
  );
}
