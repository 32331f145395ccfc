// Connections whose peer falls silent. The cluster's network is the test's own, so a firewall rule can drop their packets.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { PORT } from "#backends/pods/contract.ts";
import { workloadKey } from "#backends/pods/kinds.ts";
import { PodsRunner } from "#backends/pods/runner.ts";
import { servingLabels } from "#backends/pods/templates.ts";
import { callOverHttp, isUnsent } from "#invocation/http-call.ts";
import { Deployments, EndpointSlices, Leases } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { firstTryMs } from "#store/kubernetes/first-try.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { isPeerLost } from "#support/dead-peers.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { run } from "./harness/programs.ts";

function dropping(action: "--append" | "--delete", match: string) {
  return run(`iptables --wait -t raw ${action} PREROUTING -i lo -p tcp ${match} -j DROP`.split(" "));
}

/** Drops what arrives for a server's port, or only on its connection from one client's port. */
function silence(port: number, clientPort?: number) {
  return dropping("--append", `--dport ${port}${clientPort ? ` --sport ${clientPort}` : ""}`);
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

/** A runner, and a function whose pods are at these addresses and answer with them. */
async function functionAt(addresses: string[], stack: DisposableStack) {
  const store = new SqliteStore(join(scratchDirectory(), "objects.db"));
  const key = { namespace: "n", name: "f" };
  const metadata = { ...workloadKey(key), labels: servingLabels(key) };
  const template = { spec: { containers: [{}], terminationGracePeriodSeconds: 60 } };
  await store.create(Deployments, { metadata, spec: { replicas: addresses.length, template } });
  const endpoints = addresses.map((address) => ({ addresses: [address], conditions: { ready: true } }));
  await store.create(EndpointSlices, { metadata, endpoints });
  for (const hostname of addresses)
    stack.adopt(Bun.serve({ hostname, port: PORT, fetch: () => new Response(hostname) }), (it) =>
      it.stop(true),
    );
  const background = {
    signal: stack.adopt(new AbortController(), (it) => it.abort()).signal,
    log: silentLog,
  };
  const deployments = await Informer.start(store, Deployments, background);
  const runner = await PodsRunner.start({ store, deployments, idleMs: 600_000, ...background });
  return async () => {
    const { response, coldStart } = await runner.call(key, { method: "POST", path: "/", headers: new Map() });
    return { pod: await response.text(), wasRepeated: coldStart };
  };
}

export function deadPeersSuite() {
  test("a call goes on to a function's other pod, and the silent one is set aside until it is back", async () => {
    using stack = new DisposableStack();
    const [first, second] = ["127.0.0.2", "127.0.0.3"];
    const call = await functionAt([first, second], stack);
    await dropping("--append", `--destination ${first}`);
    expect(await call()).toEqual({ pod: second, wasRepeated: true });
    expect(await call()).toEqual({ pod: second, wasRepeated: false });
    await dropping("--delete", `--destination ${first}`);
    await eventually(async () => expect((await call()).pod).toBe(first));
  }, 60_000);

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
