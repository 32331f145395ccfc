// Connections whose peer falls silent. The cluster's network is the test's own, so a firewall rule can drop their packets.
import { expect, test } from "bun:test";
import { callOverHttp, isUnsent } from "#invocation/http-call.ts";
import { Leases } from "#store/core-kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { firstTryMs } from "#store/kubernetes/first-try.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { isPeerLost } from "#support/dead-peers.ts";
import { eventually } from "#test/eventually.ts";
import { run } from "./harness/programs.ts";

/** Drops what arrives for a server's port, or only on its connection from one client's port. */
function silence(port: number, clientPort?: number) {
  const match = ["--dport", `${port}`, ...(clientPort ? ["--sport", `${clientPort}`] : [])];
  return run([
    "iptables",
    "--wait",
    "-t",
    "raw",
    "-A",
    "PREROUTING",
    "-i",
    "lo",
    "-p",
    "tcp",
    ...match,
    "-j",
    "DROP",
  ]);
}

function serve(fetch: (request: Request, clientPort: number) => Response | Promise<Response>) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: (request) => fetch(request, server.requestIP(request).port),
  });
  // Closing in good order would wait for the silent connections.
  return { url: server.url, port: server.port, [Symbol.dispose]: () => void server.stop(true) };
}

const call = (url: URL, more = {}) =>
  callOverHttp(url, { method: "POST", path: "/", headers: new Map(), ...more });

const failureOf = (pending: Promise<unknown>) =>
  pending.then(String, (error) => ({ isUnsent: isUnsent(error), isPeerLost: isPeerLost(error) }));

function storeAt(url: URL) {
  return new KubernetesStore(
    new ApiClient({ server: url.origin, credentials: async () => ({}) }, firstTryMs),
  );
}

export function deadPeersSuite() {
  test("a call or a handshake that gets no connection may be sent again, as may one after a pause", async () => {
    using server = serve(() => new Response());
    await call(server.url);
    await silence(server.port);
    await Bun.sleep(1500);
    const tries = [call(server.url), call(server.url, { webSocket: { maxMessageBytes: 1 } })];
    for (const failure of await Promise.all(tries.map(failureOf)))
      expect(failure).toEqual({ isUnsent: true, isPeerLost: true });
  }, 60_000);

  test("a call fails when its peer dies, whether or not it had arrived, and may not be sent again", async () => {
    using working = serve(async () => {
      await silence(working.port);
      return new Promise(() => {});
    });
    using reading = serve(() => new Promise(() => {}));
    async function* read() {
      await silence(reading.port);
      yield Buffer.from("lost");
    }
    const calls = [call(working.url), call(reading.url, { body: { length: 4, read } })];
    for (const failure of await Promise.all(calls.map(failureOf)))
      expect(failure).toEqual({ isUnsent: false, isPeerLost: true });
  }, 60_000);

  test("a peer that reads nothing and says nothing for longer than that is waited for", async () => {
    const script = `const server = require("node:net").createServer({ pauseOnConnect: true }, (socket) =>
      setTimeout(() => socket.resume().write("HTTP/1.1 200 OK\\r\\ncontent-length: 0\\r\\n\\r\\n"), 20_000),
    ).listen(0, "127.0.0.1", () => console.log(String(server.address().port)));`;
    await using server = Bun.spawn([process.execPath, "--eval", script]);
    const { value } = await server.stdout.getReader().read();
    const url = new URL(`http://127.0.0.1:${Number(Buffer.from(value))}`);
    for (const { response } of await Promise.all([call(url), call(url, { body: Buffer.alloc(32 << 20) })]))
      expect(response.status).toBe(200);
  }, 60_000);

  test("a request to the API server is sent again on a new connection when its own is silent", async () => {
    const ports = [];
    using server = serve((_, clientPort) => {
      ports.push(clientPort);
      return Response.json({ metadata: { name: "a" } });
    });
    const get = () => storeAt(server.url).get(Leases, { namespace: "sless", name: "a" });
    await get();
    await silence(server.port, ports[0]);
    expect(await get()).toEqual({ metadata: { name: "a" } });
    expect(new Set(ports).size).toBe(2);
  }, 30_000);

  test("a watch whose connection is silent goes on from where it was", async () => {
    const watches = [];
    using server = serve(({ url }, clientPort) => {
      const from = Number(new URL(url).searchParams.get("resourceVersion"));
      watches.push(clientPort);
      const event = { type: "ADDED", object: { metadata: { resourceVersion: `${from + 1}` } } };
      return new Response(new ReadableStream({ start: (it) => it.enqueue(`${JSON.stringify(event)}\n`) }));
    });
    const stop = new AbortController();
    const seen = [];
    const watching = (async () => {
      for await (const { object } of storeAt(server.url).watch(Leases, {
        resourceVersion: "1",
        signal: stop.signal,
      }))
        seen.push(object.metadata.resourceVersion);
    })();
    await eventually(() => expect(seen).toEqual(["2"]));
    await silence(server.port, watches[0]);
    await eventually(() => expect(seen).toEqual(["2", "3"]), 45_000);
    stop.abort();
    await watching;
  }, 60_000);
}
