import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { freePorts } from "#test/ports.ts";
import { Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { asyncSuite } from "./async.suite.ts";
import { queuesSuite } from "./queues.suite.ts";
import { accepted, publish, Site, shows, stands } from "./site.ts";

describeWith(["terraform"], "in the data directory", () => {
  const site = new Site();
  describe("queues", () => queuesSuite(site));
  describe("async calls", () => asyncSuite(site));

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
