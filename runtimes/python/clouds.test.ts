import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { describeWith } from "#test/tools.ts";
import { expectYandexTypes } from "#test/yandex-types.ts";
import { type Call, type Hosted, hosted } from "./hosts.suite.ts";
import { installed } from "./libraries.suite.ts";

/** With a header `x-result` it returns that JSON. Otherwise it tells what it was given. */
const mirror = (header: string, check: string) => `
import json, logging
logging.getLogger().setLevel("INFO")
def handler(event, context):
    if isinstance(event, str): return event.upper()
    if "${header}" in event["headers"]: return json.loads(event["headers"]["${header}"])
    logging.info("called")
    ${check}
    seen = {"event": event, "context": vars(context), "left": context.get_remaining_time_in_millis()}
    return {"statusCode": 200, "body": json.dumps(seen, default=vars)}
`;

/** AWS's own library reads the event as a function URL's, and as payload 1.0. */
const AWS_CHECK = [
  "from aws_lambda_powertools.utilities import data_classes, parser, typing",
  "parser.parse(event, parser.models.LambdaFunctionUrlModel)",
  "old, new = data_classes.APIGatewayProxyEvent(event), data_classes.LambdaFunctionUrlEvent(event)",
  "assert (old.http_method, old.path) == (new.http_method, new.path)",
  "assert old.request_context.identity.source_ip == new.request_context.http.source_ip",
  "[getattr(context, name) for name, value in vars(typing.LambdaContext).items() if isinstance(value, property)]",
].join("; ");

const REQUEST: Call = {
  method: "POST",
  headers: {
    "content-type": "application/json",
    cookie: "a=1; b=2",
    "x-twice": ["1", "2"],
    api_key: "k",
    "x-request-id": "r1",
    "x-forwarded-prefix": "/shop",
    "x-forwarded-for": "203.0.113.9",
    "x-fission-params-id": "7",
  },
  body: '{"é": 1}',
};
const PATH = "/a%2Fb?q=1&q=%C3%A9+2&empty";

describeWith(["python3"], "handlers written for a cloud", () => {
  let lambda: Hosted;
  let yandex: Hosted;
  beforeAll(async () => {
    const packages = await installed("aws-lambda-powertools[parser]==3.22.0");
    lambda = await hosted(mirror("x-result", AWS_CHECK), { style: "lambda", built: { packages } });
    yandex = await hosted(mirror("X-Result", ""), { style: "yandex" });
  });
  afterAll(() => Promise.all([lambda, yandex].map((each) => each[Symbol.asyncDispose]())));

  const returning = (cloud: Hosted, result: unknown) =>
    cloud.call("/", { headers: { "x-result": JSON.stringify(result) } });

  test("Lambda's event and context are as AWS's own library expects", async () => {
    const { event, context, left } = await lambda.json(PATH, REQUEST);
    expect(event).toMatchObject({
      rawPath: "/a%2Fb",
      rawQueryString: "q=1&q=%C3%A9+2&empty",
      cookies: ["a=1", "b=2"],
      headers: { "x-twice": "1,2", api_key: "k" },
      multiValueHeaders: { "x-twice": ["1", "2"] },
      queryStringParameters: { q: "1,é 2", empty: "" },
      multiValueQueryStringParameters: { q: ["1", "é 2"] },
      pathParameters: { id: "7" },
      requestContext: { requestId: "r1", http: { method: "POST", sourceIp: "203.0.113.9" } },
      body: '{"é": 1}',
      isBase64Encoded: false,
    });
    expect(context).toMatchObject({ aws_request_id: "r1", function_name: "shop", memory_limit_in_mb: "128" });
    expect(left).toBeWithin(1, 30_001);
    expect(lambda.output).toContain("[INFO] called");
    expect((await lambda.json()).event).not.toContainAnyKeys(["body", "cookies", "queryStringParameters"]);
  });

  test("Yandex's event and context are as its documents and types give them", async () => {
    const { event, context } = await yandex.json(PATH, REQUEST);
    expect(event).toMatchObject({
      httpMethod: "POST",
      headers: { "X-Twice": "2", "Content-Type": "application/json" },
      multiValueHeaders: { "X-Twice": ["1", "2"] },
      queryStringParameters: { q: "é 2", empty: "" },
      multiValueQueryStringParameters: { q: ["1", "é 2"] },
      requestContext: {
        identity: { sourceIp: "203.0.113.9" },
        requestId: "r1",
        requestTime: expect.stringMatching(/^\d\d\/\w{3}\/\d{4}:\d\d:\d\d:\d\d \+0000$/),
      },
      body: '{"é": 1}',
      isBase64Encoded: false,
    });
    expect(context).toMatchObject({ request_id: "r1", function_name: "shop", token: null });
    await expectYandexTypes([event, (await yandex.json()).event]);
    expect((await yandex.call("/?integration=raw", { method: "POST", body: "raw" })).text).toBe("RAW");
  });

  test.each([
    'event["queryStringParameters"].get("q", "none")',
    '"none" if event["queryStringParameters"] is None else event["queryStringParameters"]["q"]',
    'event["body"] or event["pathParameters"] or (event["queryStringParameters"] or {"q": "none"})["q"]',
    'event["queryStringParameters"]["q"] if "queryStringParameters" in event else "none"',
  ])("%s is read with and without a query", async (reading) => {
    await using running = await hosted(`def handler(event, context): return ${reading}`);
    expect([await running.json("/?q=1"), await running.json()]).toEqual(["1", "none"]);
  });

  test("a result without a status code is Lambda's body, and a 200 to Yandex", async () => {
    expect(await returning(lambda, { body: "x" })).toMatchObject({ status: 200, text: '{"body":"x"}' });
    expect(await returning(yandex, { body: "x" })).toMatchObject({ status: 200, text: "x" });
  });

  describe.each(["lambda", "yandex"])("%s", (name) => {
    const cloud = () => (name === "lambda" ? lambda : yandex);

    test("bytes that claim to be JSON but are not UTF-8 arrive in base64", async () => {
      const { event } = await cloud().json("/", { ...REQUEST, body: Uint8Array.of(0xff, 0) });
      expect(event).toMatchObject({ body: "/wA=", isBase64Encoded: true });
    });

    test("the result is the response", async () => {
      const { status, headers, bytes } = await returning(cloud(), {
        statusCode: 401,
        headers: { "X-One": 1, "X-Flag": true, "Content-Length": "99", "Set-Cookie": "single=1" },
        multiValueHeaders: { "set-cookie": ["a=1", "b=2"] },
        cookies: ["c=3"],
        body: "/wA=",
        isBase64Encoded: true,
      });
      expect([status, [...bytes]]).toEqual([401, [0xff, 0]]);
      const cookies = [...(name === "lambda" ? ["single=1"] : []), "a=1", "b=2", "c=3"];
      expect(headers).toMatchObject({ "x-one": "1", "x-flag": "true", "set-cookie": cookies });
    });

    test.each([{ statusCode: "ok" }, { statusCode: 99 }, { statusCode: 200, headers: { a: "1\r\nb: 2" } }])(
      "%j is a bare 502",
      async (result) => {
        expect(await returning(cloud(), result)).toMatchObject({
          status: 502,
          text: "Internal Server Error",
        });
      },
    );
  });
});
