import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { freePorts } from "#test/ports.ts";
import { Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { asyncSuite } from "./async.suite.ts";
import { queuesSuite } from "./queues.suite.ts";
import { accepted, publish, Site, shows, stands } from "./site.ts";

describeWith(["terraform", "php"], "in the data directory", () => {
  const site = new Site();
  describe("queues", () => queuesSuite(site));
  describe("async calls", () => asyncSuite(site));

  test("a call that ends its process is the only one to be blamed", async () => {
    const tenant = await site.tenant();
    const code = `let arrived = 0;
    module.exports = async ({ request }) => {
      arrived++;
      // The first process waits for all four, and any later one does not.
      const deadline = Date.now() + 500;
      while (arrived < 4 && Date.now() < deadline) await new Promise((resolve) => setTimeout(resolve, 5));
      if (request.query.exits) process.exit(1);
      await new Promise((resolve) => setTimeout(resolve, 50));
      return "done";
    };`;
    await tenant.deploy("f", { "index.js": code }, { async: true, maxRetries: 0 });
    const [bad, ...good] = await Promise.all(
      ["?exits=1", "", "", ""].map((query) => accepted(tenant, `/f${query}`)),
    );
    for (const id of good) await stands(tenant, id, { state: "succeeded", attempts: 1 });
    await stands(tenant, bad, { state: "failed", error: expect.stringContaining("process ended") });
  });

  test("a function that takes one call at a time gets one, so that none times out waiting", async () => {
    const tenant = await site.tenant();
    const code = { "index.php": "<?php function handler($context) { usleep(400000); return 'done'; }" };
    await tenant.deploy("f", code, { runtime: "php", async: true, maxRetries: 0, timeoutSec: 2 });
    const ids = await Promise.all(Array.from({ length: 8 }, () => accepted(tenant, "/f")));
    for (const id of ids) await stands(tenant, id, { state: "succeeded" });
  });

  test("a page can read the 202, and the function answers the preflight", async () => {
    const tenant = await site.tenant();
    await site.serve(tenant, "f", { async: true }, () => new Response("mine"));
    const origin = "https://shop.example";
    const preflight = { method: "OPTIONS", headers: { origin, "access-control-request-method": "PUT" } };
    expect(await tenant.text("/f", preflight)).toBe("mine");
    for (const [body, status] of [
      ["a", 202],
      ["a".repeat(5000), 413],
    ] as const) {
      const response = await tenant.call("/f", { method: "PUT", headers: { origin }, body });
      expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([
        status,
        origin,
      ]);
    }
  });

  test("a server that is told to stop finishes the calls that are under way", async () => {
    await using server = await site.newServer({}).start();
    const tenant = await site.tenant(server);
    const gate = Promise.withResolvers<void>();
    const seen = await site.serve(tenant, "f", { async: true }, () => gate.promise);
    const id = await accepted(tenant, "/f");
    await eventually(() => expect(seen).toHaveLength(1));
    const stopped = server.stop();
    await eventually(() => expect(fetch(`${server.url}/health`)).rejects.toThrow());
    gate.resolve();
    await stopped;
    await server.start();
    await stands(tenant, id, { state: "succeeded" });
    expect(seen).toHaveLength(1);
  });

  test("no credential of the platform is stored with an async call", async () => {
    const owner = await site.tenant();
    const key = await owner.withKey({ scopes: ["invoke"] });
    const gate = Promise.withResolvers<void>();
    const seen = await site.serve(owner, "f", { async: true, private: true }, () => gate.promise);
    const ids: string[] = [];
    for (const caller of [owner, key]) {
      ids.push(await accepted(owner, "/f", { headers: caller.authorization, body: "stored-body" }));
      const headers = encodeURIComponent(JSON.stringify(caller.authorization));
      ids.push((await caller.api(`POST /functions/f/invoke?async=true&headers=${headers}`)).body.id);
    }
    const { dataDirectory } = site.server;
    const files = readdirSync(dataDirectory).filter((name) => /^(queues|history)\.db/.test(name));
    const stored = files.map((name) => readFileSync(join(dataDirectory, name), "latin1")).join();
    expect(stored).toContain("stored-body");
    for (const { token } of [owner, key]) expect(stored).not.toContain(token);

    gate.resolve();
    for (const id of ids) await stands(owner, id, { state: "succeeded" });
    for (const { headers } of seen) expect(headers).not.toContainKey("authorization");
  });
});

test("messages that a change to RabbitMQ leaves behind are named, and kept", async () => {
  await using before = await new Server().start();
  const tenant = await before.tenant();
  await tenant.api("POST /auth");
  await publish(tenant, 1);
  await before.stop();

  const settings = { SLESS_RABBITMQ_URL: `amqp://127.0.0.1:${freePorts(1)[0]}` };
  await using after = await new Server(settings, before.dataDirectory).start();
  await after.stop();
  expect(after.log).toMatch(/"messages":1,.*not read while SLESS_RABBITMQ_URL is set/);
  await before.start();
  await shows(tenant, "/queues/orders", { waiting: 1 });
});
