import { expect, test } from "bun:test";
import { ConfigMaps } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { modify } from "#store/writes.ts";
import { silentLog } from "#support/log.ts";
import type { ControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { FaultyProxy } from "#test/faulty-proxy.ts";

const expired = { kind: "Status", code: 410, reason: "Expired", message: "too old" };
const names = (items) => items.map(({ metadata }) => metadata.name).sort();

export function faultsSuite(plane: ControlPlane) {
  async function setUp() {
    const { namespace, key } = await plane.namespace();
    const proxy = await FaultyProxy.start(plane);
    const stop = new AbortController();
    const object = (name: string, n = "0") => ({ metadata: key(name), data: { n } });
    return {
      namespace,
      key,
      proxy,
      object,
      store: proxy.store(2),
      signal: stop.signal,
      add: (name: string) => plane.store.create(ConfigMaps, object(name)),
      [Symbol.dispose]() {
        stop.abort();
        proxy[Symbol.dispose]();
      },
    };
  }

  test("calls share one connection, with a private authority and with a client certificate", async () => {
    using it = await setUp();
    for (const name of "abcde") await it.store.create(ConfigMaps, it.object(name));
    for (const name of "abcdexyz") await it.store.get(ConfigMaps, it.key(name));
    for (const n of "12345")
      await modify(it.store, ConfigMaps, it.key("a"), (map) => Object.assign(map.data, { n }));
    await it.store.list(ConfigMaps, { namespace: it.namespace });
    expect(it.proxy.connections).toBe(1);

    const { cert, key } = plane.adminCertificate();
    const { connection } = await connectToCluster({
      host: it.proxy.url,
      caCertificate: plane.authority.cert,
      clientCertificate: cert,
      clientKey: key,
    });
    for (let call = 0; call < 10; call++) await new ApiClient(connection).json({ path: "/version" });
    expect(it.proxy.connections).toBe(2);
  });

  test("throttling is waited out for as long as the server asks", async () => {
    using it = await setUp();
    it.proxy.spoil(/POST/, { status: 429, headers: { "retry-after": "1" } });
    const started = performance.now();
    await it.store.create(ConfigMaps, it.object("a"));
    expect(performance.now() - started).toBeGreaterThan(950);
    expect(it.proxy.count(/POST/)).toBe(2);
  });

  test("server faults and broken connections are ridden out, but not for ever", async () => {
    using it = await setUp();
    const created = await it.add("a");
    for (const fault of [
      { status: 500 },
      { status: 503 },
      "drop the request",
      "drop half the answer",
    ] as const) {
      it.proxy.spoil(/GET/, fault);
    }
    expect(await it.store.get(ConfigMaps, it.key("a"))).toEqual(created);

    for (let fault = 0; fault < 6; fault++) it.proxy.spoil(/GET/, { status: 502 });
    await expect(it.store.get(ConfigMaps, it.key("a"))).rejects.toThrow("answered 502");
  });

  test.each(["drop the answer", "drop half the answer"] as const)(
    "a write happens once: %s",
    async (fault) => {
      using it = await setUp();
      await it.store.get(ConfigMaps, it.key("a"));
      it.proxy.spoil(/POST/, fault);
      expect(await it.store.create(ConfigMaps, it.object("a"))).toMatchObject(it.object("a"));
      it.proxy.spoil(/PUT/, fault);
      const updated = await modify(it.store, ConfigMaps, it.key("a"), ({ data }) => {
        data.n += "+1";
      });
      expect(updated.data).toEqual({ n: "0+1" });
      expect(await plane.store.get(ConfigMaps, it.key("a"))).toEqual(updated);
    },
  );

  test("somebody else's write is not taken for one whose answer was lost", async () => {
    using it = await setUp();
    const theirs = await it.add("a");
    it.proxy.spoil(/POST/, "drop the request");
    await expect(it.store.create(ConfigMaps, it.object("a", "1"))).rejects.toMatchObject({
      code: "already_exists",
    });

    const theirUpdate = () => plane.store.update(ConfigMaps, { ...theirs, data: { n: "2" } });
    it.proxy.spoil(/PUT/, "drop the request", theirUpdate);
    await expect(it.store.update(ConfigMaps, { ...theirs, data: {} })).rejects.toMatchObject({
      code: "conflict",
    });
  });

  test("a list whose continue token expired starts again", async () => {
    using it = await setUp();
    for (const name of "bcdef") await it.add(name);
    it.proxy.spoil(/continue=/, { status: 410, body: expired }, () => it.add("a"));
    const { items } = await it.store.list(ConfigMaps, { namespace: it.namespace });
    expect(names(items)).toEqual([..."abcdef"]);
  });

  test("a watch that is cut goes on without losing or repeating an event", async () => {
    using it = await setUp();
    const { namespace, signal } = it;
    const { resourceVersion } = await it.store.list(ConfigMaps, { namespace });
    const seen: string[] = [];
    it.proxy.spoil(/watch=/, "drop half the answer");
    void (async () => {
      for await (const { object } of it.store.watch(ConfigMaps, { namespace, resourceVersion, signal }))
        seen.push(object.metadata.name);
    })();
    for (const [before, after] of ["ab", "cd", "ef"]) {
      await it.add(before);
      await eventually(() => expect(seen).toContain(before));
      it.proxy.cutConnections();
      await it.add(after);
    }
    await eventually(() => expect(seen).toEqual([..."abcdef"]));
    expect(it.proxy.count(/watch=/)).toBeGreaterThan(4);
  });

  test.each([
    ["an answer", { status: 410, body: expired }],
    ["an event", { status: 200, body: { type: "ERROR", object: expired } }],
  ])("an informer lists again when its version has expired, told in %s", async (_, fault) => {
    using it = await setUp();
    await it.add("old");
    it.proxy.spoil(/watch=/, fault, async () => {
      await plane.store.delete(ConfigMaps, it.key("old"));
      await it.add("new");
    });
    const options = { namespace: it.namespace, signal: it.signal, log: silentLog };
    const informer = await Informer.start(it.store, ConfigMaps, options);
    await eventually(() => expect(names(informer.all())).toEqual(["new"]));
    expect(it.proxy.count(/limit=/)).toBe(2);
  });

  test("more watches than fetch has room for hold up nothing", async () => {
    using it = await setUp();
    const { namespace, signal } = it;
    const { resourceVersion } = (await it.add("a")).metadata;
    let heard = 0;
    const watches = Array.from({ length: 300 }, async () => {
      for await (const _ of plane.store.watch(ConfigMaps, { namespace, resourceVersion, signal })) heard++;
    });
    await it.add("b");
    await eventually(() => expect(heard).toBe(watches.length), 90_000);
    expect(await plane.store.get(ConfigMaps, it.key("b"))).toBeDefined();
  });
}
