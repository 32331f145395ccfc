// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are JavaScript's text
import { expect, test } from "bun:test";
import fc from "fast-check";
import { guessStyle } from "./detect.ts";
import { UserFunction } from "./values.ts";

function guess(handler: string, rest = "") {
  const code = new Function(`return ${handler}`)();
  const source = `${rest}\nexports.handler = ${handler}`;
  const { style, rival } = guessStyle(new UserFunction(code), {
    source,
    allSource: () => source,
    dependencies: () => [],
  });
  return rival ? `${style}, or ${rival}` : style;
}

const REPLY = "const reply = (statusCode, body) => ({ statusCode, body });";
const READ = "const read = (context) => context.request.query;";

test.each([
  ['() => "hello"', "fission"],
  ["async (event) => event.request.query", "fission"],
  [
    "async (event) => { const { a = {}, request } = event; return { statusCode: 200, body: request.url } }",
    "fission",
  ],
  ["async () => ({ statusCode: 5 })", "fission"],
  ['async () => ({ statusCode: 404, message: "gone" })', "fission"],
  ['() => ({ status: 200, body: { statusCode: 200, body: "a" } })', "fission"],
  ['() => JSON.stringify({ statusCode: 200, body: "a" })', "fission"],
  ["async () => { const { statusCode, body } = await get(); return body }", "fission"],
  ['() => "return { statusCode: 200, body: 1 }" // return { statusCode: 200, body: 1 }\n', "fission"],
  ["(req, res) => res(200, req.request.query)", "fission"],
  ['(req, res) => { res(200, "a") }', "fission"],
  ['async (req, res) => "a"', "fission"],
  ['(event, context) => setTimeout(context, 1, 200, "a")', "fission"],
  ['async (event, context) => ({ status: 200, body: "a" })', "fission"],
  ["async () => Response.json({})", "fission"],
  ["(context, callback) => run(context, callback)", "fission"],
  ["async () => ({ statusCode: 204 })", "fission, or lambda"],
  ['async (event, context) => "a"', "fission, or lambda"],
  ["async (context) => ({ statusCode: 200, body: read(context) })", "fission, or lambda"],

  ['async (event) => ({ statusCode: 401, body: "no" })', "lambda"],
  [
    'async () => { const response = { statusCode: 200, body: JSON.stringify({ status: "ok" }) }; return response }',
    "lambda",
  ],
  ['async e=>e.a?{statusCode:200,body:"a"}:{statusCode:400,body:"b"}', "lambda"],
  ["async (event) => ({ statusCode: 204 })", "lambda"],
  ["async ({ body }) => JSON.parse(body)", "lambda"],
  ["async (e) => e?.queryStringParameters?.name", "lambda"],
  ['function (e, c, done) { done(null, "a") }', "lambda"],
  ['(e, c) => { c.succeed("a") }', "lambda"],
  ['(event, context) => "a"', "lambda"],
  ["async (event) => JSON.stringify(event)", "lambda"],
  ["async (event_, context = {}) => run(event_, context)", "lambda, or fission"],
  ['(event, context) => ({ body: "x" })', "yandex"],
  ["async (event, context) => ({ statusCode: 200, body: context.getPayload() })", "yandex"],
  ['async (event) => ({ statusCode: 200, body: event.headers["Content-Type"] })', "yandex"],
  ["async (event) => ({ statusCode: 200, body: event.headers.Origin ?? event.headers.origin })", "lambda"],

  ["(req, res) => res.status(200).send(req.body)", "http"],
  ["function(e,t){t.end(e.url)}", "http"],
  ["(_, res) => { stream.pipe(res) }", "http"],
  ["(req, res, next) => app(req, res, next)", "http"],
  ["async (request) => new Response(request.url)", "fetch"],
  ["async (req, context) => Response.json(await req.json())", "fetch"],
])("%s is %s", (handler, style) => {
  expect(guess(handler)).toBe(style);
});

test.each([
  ['async (event) => reply(401, "no")', REPLY, "lambda"],
  ["(...all) => run(...all)", REPLY, "lambda, or fission"],
  ["async (event) => ({ statusCode: 200, body: read(event) })", READ, "fission, or lambda"],
  ["(...all) => run(...all)", READ, "fission"],
  ["(...all) => run(...all)", "const run = (req, res) => res.end()", "http, or fission"],
  ["(event, context) => run(event, context)", READ, "fission"],
  ["(req, res) => run(req, res)", "const run = (req, res) => res(200, req.request.url)", "fission, or http"],
  ["async(e,t={})=>n(e,t)", "function n(e){return{statusCode:e.s,isBase64Encoded:!1,x:1}}", "lambda"],
])("%s beside %s is %s", (handler, rest, style) => {
  expect(guess(handler, rest)).toBe(style);
});

/** Text that could be taken for code, or hide the code after it. */
const DISTRACTIONS = [
  "log(`${1} B.end() ${`}`}`)",
  "log(`it's`)",
  "log(/[/'`\"{]\\//.source, 4 / 2)",
  "log(\"http://a/*\", '`')",
  "/* B.end() ` */",
  "// B.send(') \n",
];

test("a handler that reads its request or calls back is fission, whatever its parameters are named", () => {
  const names = fc.constantFrom(
    "event",
    "context",
    "req",
    "res",
    "request",
    "response",
    "fastify",
    "e",
    "$",
    "_",
  );
  const bodies = fc.constantFrom(
    "B(200, A.request.body)",
    'B(200, { statusCode: 200, body: "a" })',
    'A.response.status(200).send("a")',
    'return { statusCode: 200, body: A["request"].url }',
    "return { statusCode: 200, body: `${{ a: 1 }.a} ${A.request.url}` }",
    "{ const { request: own } = A; return run(own, B) }",
  );
  const distractions = fc
    .array(fc.constantFrom(...DISTRACTIONS), { maxLength: 4 })
    .map((statements) => statements.join(";"));
  const pairs = fc.uniqueArray(names, { minLength: 2, maxLength: 2 });
  fc.assert(
    fc.property(pairs, distractions, bodies, distractions, ([a = "", b = ""], ...statements) => {
      const text = `async (A, B) => { ${statements.join(";")} }`.replace(/\b[AB]\b/g, (name) =>
        name === "A" ? a : b,
      );
      expect(guess(text, REPLY)).toBe("fission");
    }),
  );
});
