import { expect, test } from "bun:test";
import { serve } from "#runtimes/nodejs/adapter/driver.suite.ts";
import { expectYandexTypes } from "#test/yandex-types.ts";

const ECHO = `module.exports.handler = async (event, context) => ({
  body: JSON.stringify({ event, context, payload: context.getPayload(), left: context.getRemainingTimeInMillis() }),
})`;

test("the event and the context fit Yandex's own types", async () => {
  await using served = await serve(ECHO);
  const headers = { "x-a": ["1", "2"], "content-type": "application/json" };
  const { event, context, payload, left } = (
    await served.call("/a?q=1&q=2", { headers, body: "[1]" })
  ).json();
  const bare = (await served.call()).json().event;
  expect(event).toMatchObject({
    headers: { "X-A": "2", "Content-Type": "application/json" },
    multiValueHeaders: { "X-A": ["1", "2"] },
    queryStringParameters: { q: "2" },
    multiValueQueryStringParameters: { q: ["1", "2"] },
    body: "[1]",
    isBase64Encoded: false,
  });
  expect([payload, left > 0]).toEqual([[1], true]);
  expect(event.requestContext.requestTimeEpoch).toBeLessThanOrEqual(Date.now() / 1000);

  await expectYandexTypes([event, bare], context);
});

test("any body but JSON is in base64, and a raw call has no event", async () => {
  await using served = await serve("exports.handler = (event) => event.body ? { body: event.body } : event", {
    style: "yandex",
  });
  const sent = { headers: { "content-type": "text/plain" }, body: "a" };
  expect((await served.call("/", sent)).body).toBe("YQ==");
  expect((await served.call("/?integration=raw", sent)).body).toBe("a");
});

test("an error is a 502 that is marked as the function's, and tells nothing", async () => {
  await using served = await serve('exports.handler = () => { throw new Error("secret") }', {
    style: "yandex",
  });
  expect(await served.call()).toMatchObject({
    status: 502,
    body: "Internal Server Error",
    headers: { "x-function-error": "true" },
  });
});
