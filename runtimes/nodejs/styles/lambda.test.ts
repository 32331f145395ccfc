import { expect, test } from "bun:test";
import { APIGatewayProxyEventSchema, LambdaFunctionUrlSchema } from "@aws-lambda-powertools/parser/schemas";
import { serve } from "#runtimes/nodejs/adapter/driver.suite.ts";

const ECHO =
  "exports.handler = async (event, context) => ({ event, context, left: context.getRemainingTimeInMillis() })";

test("the event is a function URL's, with payload 1.0's fields, by AWS's own schemas", async () => {
  await using served = await serve(ECHO);
  const headers = {
    "X-A": ["1", "2"],
    cookie: "a=1; b=2",
    "content-type": "application/json",
    "x-forwarded-host": "shop.example",
    "x-forwarded-for": "forged, 203.0.113.7",
    "x-request-id": "r1",
  };
  const { event, context, left } = (
    await served.call("/a%20b?q=1&q=%C3%A9&__proto__=x", { headers, body: '"é"' })
  ).json();
  const bare = (await served.call()).json().event;
  const { httpMethod, path, resource, multiValueHeaders, multiValueQueryStringParameters } =
    APIGatewayProxyEventSchema.shape;
  for (const each of [event, bare]) {
    expect(LambdaFunctionUrlSchema.safeParse(each).error).toBeUndefined();
    const older = { httpMethod, path, resource, multiValueHeaders, multiValueQueryStringParameters };
    for (const [name, schema] of Object.entries(older))
      expect(schema.safeParse(each[name]).error).toBeUndefined();
  }
  expect(event).toMatchObject({
    version: "2.0",
    rawPath: "/a%20b",
    rawQueryString: "q=1&q=%C3%A9&__proto__=x",
    cookies: ["a=1", "b=2"],
    headers: { "x-a": "1,2", host: "shop.example" },
    queryStringParameters: { q: "1,é" },
    multiValueQueryStringParameters: { q: ["1", "é"] },
    httpMethod: "POST",
    body: '"é"',
    isBase64Encoded: false,
    requestContext: {
      http: { method: "POST", sourceIp: "203.0.113.7" },
      identity: { sourceIp: "203.0.113.7" },
    },
  });
  expect(event.requestContext.time).toMatch(/^\d\d\/[A-Z][a-z]{2}\/\d{4}:\d\d:\d\d:\d\d \+0000$/);
  expect([bare.body, bare.cookies, bare.queryStringParameters]).toEqual([undefined, undefined, undefined]);
  expect(context).toMatchObject({ awsRequestId: "r1", functionName: "hello", memoryLimitInMB: "64" });
  expect(left).toBeWithin(1, 30_001);
});

test.each([
  'return event.queryStringParameters.q ?? "none"',
  'return event["queryStringParameters"]["q"] ?? "none"',
  'const { q = "none" } = event.queryStringParameters; return q',
  'const { q } = event.queryStringParameters ?? { q: "none" }; return q',
  'return event.queryStringParameters ? event.queryStringParameters.q : "none"',
  'return event.queryStringParameters !== null ? event.queryStringParameters.q : "none"',
  'return event.body === null ? event.queryStringParameters?.q ?? "none" : JSON.parse(event.body)',
])("%s is read with and without a query", async (code) => {
  await using served = await serve(`exports.handler = async (event) => { ${code} }`);
  expect([(await served.call("/?q=1")).json(), (await served.call()).json()]).toEqual(["1", "none"]);
});

test.each([
  ['async () => "a"', 200, '"a"'],
  ['async () => ({ body: "a" })', 200, '{"body":"a"}'],
  ["async () => {}", 200, "null"],
  ["(event, context) => {}", 200, "null"],
  ['(event, context) => ({ statusCode: "201", body: "a" })', 201, "a"],
  ['(event, context, callback) => setTimeout(callback, 1, null, { statusCode: 201, body: "a" })', 201, "a"],
  ['async (event, context, callback) => { setTimeout(callback, 1, null, "a") }', 200, '"a"'],
  ["(event, context) => { setTimeout(() => context.succeed(1)) }", 200, "1"],
  [
    '() => ({ statusCode: 200, body: "YQ==", isBase64Encoded: true, headers: { "Content-Length": 4 } })',
    200,
    "a",
  ],
  ['(event, context, callback) => callback("secret")', 502, "Internal Server Error"],
  ['async () => { throw new Error("secret") }', 502, "Internal Server Error"],
  ['() => ({ statusCode: "OK" })', 502, "Internal Server Error"],
])("%s answers %d %s", async (handler, status, body) => {
  await using served = await serve(`exports.handler = ${handler}`, { style: "lambda" });
  expect(await served.call()).toMatchObject({ status, body });
});

test("headers, lists of headers and cookies are all sent, each once", async () => {
  await using served = await serve(`exports.handler = async () => ({
    statusCode: 200, headers: { "X-A": 1, "x-b": "1", "x-c": "1" }, cookies: ["a=1", "b=2"],
    multiValueHeaders: { "X-B": ["1", "2"], "X-C": ["2"], "Set-Cookie": ["a=1"] },
  })`);
  expect((await served.call()).headers).toMatchObject({
    "x-a": "1",
    "x-b": "1, 2",
    "x-c": "1, 2",
    "set-cookie": ["a=1", "b=2"],
  });
});

test.each([
  `const app = require("express")().post("/a", require("express").text(), (req, res) =>
    res.cookie("a", "1").cookie("b", "2").status(201).send(req.query.q + req.body));
  module.exports.handler = require("serverless-http")(app);`,
  `import { Hono } from "hono"; import { handle } from "hono/aws-lambda"; import { setCookie } from "hono/cookie";
  export const handler = handle(new Hono().post("/a", async (c) => {
    setCookie(c, "a", "1"); setCookie(c, "b", "2");
    return c.text(c.req.query("q") + await c.req.text(), 201);
  }));`,
])("an app that a library wraps for Lambda answers: %#", async (code) => {
  await using served = await serve(code);
  expect(await served.probe()).toEqual({ version: "v7", style: "lambda" });
  const reply = await served.call("/a?q=1", { headers: { "content-type": "text/plain" }, body: "é" });
  expect(reply).toMatchObject({
    status: 201,
    body: "1é",
    headers: { "set-cookie": ["a=1; Path=/", "b=2; Path=/"] },
  });
});
