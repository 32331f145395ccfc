import { expect, test } from "bun:test";
import { HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { freePorts } from "#test/ports.ts";
import { endpointAt } from "./endpoint.ts";
import { PublicRouter } from "./public-router.ts";

test("a probe for which the router gets no pod says where to look, and leaves no trigger", async () => {
  const store = new SqliteStore(":memory:");
  const fetch = async () => new Response("error sending request to function", { status: 500 });
  const router = new PublicRouter({ isProxied: false, fetch }, store);
  {
    await using line = await router.reach({ namespace: "default", name: "it" }, {});
    expect(await line.call({ method: "GET", path: "/", headers: new Headers() })).toMatchObject({
      failure: expect.stringContaining("the pods of its Environment"),
      retryable: true,
    });
  }
  expect((await store.list(HttpTriggers)).items).toEqual([]);
});

test("a probe that cannot reach the router does not end the deploy", async () => {
  const router = new PublicRouter(
    endpointAt(`http://127.0.0.1:${freePorts(1)[0]}`),
    new SqliteStore(":memory:"),
  );
  await using line = await router.reach({ namespace: "default", name: "it" }, {});
  expect(await line.call({ method: "GET", path: "/", headers: new Headers() })).toMatchObject({
    retryable: true,
  });
});

test("a route that takes every method is awaited by a later trigger, and is never asked itself", async () => {
  const store = new SqliteStore(":memory:");
  const asked: string[] = [];
  const fetch = async ({ method, path }) => {
    const [{ spec }] = (await store.list(HttpTriggers)).items;
    expect([path, spec.methods.includes(method)]).toEqual([spec.relativeurl, false]);
    return new Response(null, { status: asked.push(path) < 3 ? 404 : 405 });
  };
  await new PublicRouter({ isProxied: true, fetch }, store).awaitFunctionRoute(
    { namespace: "default", name: "it" },
    { url: "/it/*", methods: ["*"] },
    new AbortController().signal,
  );
  expect(asked).toEqual(Array(3).fill(expect.stringMatching(/^\/sless-probe-/)));
  expect((await store.list(HttpTriggers)).items).toEqual([]);
});
