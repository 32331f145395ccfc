import { expect, test } from "bun:test";
import { proberOf } from "#backends/fission/deploy-target.ts";
import { freePorts } from "#test/ports.ts";
import { InternalRouter } from "./internal-router.ts";

const target = { namespace: "n", name: "it" };
const get = () => ({ method: "GET", path: "/", headers: new Headers() });
const routerAt = (port: number) =>
  new InternalRouter({ publicUrl: `http://127.0.0.1:${port}`, diagnose: async () => undefined });

/** Drops each request, as Fission v1.22's router does with those under way when it is stopped. */
function droppingRouter() {
  const seen = { requests: 0 };
  const data = (socket) => {
    seen.requests++;
    socket.terminate();
  };
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
  return { seen, router: routerAt(listener.port), [Symbol.dispose]: () => listener.stop(true) };
}

test("a call waits for a router that refuses connections for a moment", async () => {
  const [port] = freePorts(1);
  const answer = routerAt(port).call(target, get());
  await Bun.sleep(20);
  using _router = Bun.serve({ hostname: "127.0.0.1", port, fetch: () => new Response("here") });
  expect(await (await answer).response.text()).toBe("here");
});

test("a call that the router dropped is not repeated, since it may have run", async () => {
  using dropping = droppingRouter();
  await expect(dropping.router.call(target, get())).rejects.toMatchObject({ code: "bad_gateway" });
  expect(dropping.seen.requests).toBe(1);
});

test("a probe that the router dropped does not end the deploy", async () => {
  using dropping = droppingRouter();
  await using line = await proberOf(dropping.router).reach(target, {});
  expect(await line.call(get())).toMatchObject({ retryable: true });
});
