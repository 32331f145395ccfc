import { afterAll, describe, expect, test } from "bun:test";
import { brokerSuite } from "#queue/broker.suite.ts";
import { RabbitMqBroker } from "#queue/rabbitmq/broker.ts";
import { queuesIn, topologyOf } from "#queue/rabbitmq/topology.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { RabbitMq, rabbitMqTools } from "#test/rabbitmq.ts";
import { runSless } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { asyncSuite } from "./async.suite.ts";
import { EMPTY, queuesSuite } from "./queues.suite.ts";
import { accepted, publish, refusal, Site, shows, stands, v1 } from "./site.ts";

describeWith([...rabbitMqTools, "terraform"], "on RabbitMQ", () => {
  const broker = new RabbitMq();
  const site = new Site(broker);
  const { server } = site;

  describe("the port", () => {
    const life = new AbortController();
    afterAll(() => life.abort());
    // The suite's readers need more channels than one such connection has.
    brokerSuite(
      () => new RabbitMqBroker({ url: `${broker.url}?channelMax=2`, signal: life.signal, log: silentLog }),
    );
  });
  describe("queues", () => queuesSuite(site));
  describe("async calls", () => asyncSuite(site));

  test("a new queue is replicated, comes back if it is deleted in the broker, and goes with its tenant", async () => {
    const tenant = await site.tenant(server, "goes");
    const seen: unknown[] = [];
    await site.consume(tenant, ({ event }) => seen.push(event));
    await shows(tenant, "/triggers/reader", { active: true });
    const topology = topologyOf(tenant.key("orders"));
    for (const part of queuesIn(topology)) expect(await broker.isQuorum(part)).toBe(true);

    await broker.delete(topology.waiting);
    await publish(tenant, 1);
    await eventually(() => expect(seen).toEqual([1]));

    await runSless(["tenants", "delete", "goes", "--yes", "--data-dir", server.dataDirectory]);
    expect(await Promise.all(queuesIn(topology).map((part) => broker.has(part)))).not.toContain(true);
  });

  test("of 1,000 messages and 100 async calls none is lost, though the broker is restarted and both it and the server are killed", async () => {
    const tenant = await site.tenant();
    const handled = new Set<number>();
    // Calls past the allowance hang until the next fault is over, and then fail: each fault meets messages in hand.
    let allowance = 200;
    let fault = Promise.withResolvers<void>();
    const allow = (more: number) => {
      allowance = more;
      fault.resolve();
      fault = Promise.withResolvers();
    };
    await site.consume(tenant, async ({ event, headers }) => {
      if (event % 10 === 0 && headers["x-sless-attempt"] === "1") throw new Error("Not at the first try.");
      if (handled.size < allowance) return handled.add(event);
      await fault.promise;
      throw new Error("Cut off.");
    });
    await site.serve(tenant, "later", { async: true, maxRetries: 1 }, () => fault.promise);
    const calls: string[] = [];
    const publishAll = (from: number) =>
      Promise.all(
        Array.from({ length: 10 }, async (_, lane) => {
          for (let n = from + lane; n < from + 500; n += 10) {
            await eventually(() => publish(tenant, n), 100_000);
            if (lane === 0) calls.push(await eventually(() => accepted(tenant, "/later"), 100_000));
          }
        }),
      );
    const reaches = (count: number) => eventually(() => expect(handled.size).toBe(count), 100_000);

    const firstHalf = publishAll(0);
    await reaches(200);
    await broker.halt();
    await broker.start();
    await firstHalf;
    allow(600);

    const secondHalf = publishAll(500);
    await reaches(600);
    await Promise.all([server.stop("SIGKILL"), broker.kill()]);
    allow(1000);
    await server.start();
    expect(await v1(tenant, "POST /queues/orders/messages", -1)).toMatchObject(
      refusal(503, "cannot be reached"),
    );
    await shows(tenant, "/triggers/reader", {
      active: false,
      message: expect.stringContaining("cannot be reached"),
    });
    await broker.start();
    await secondHalf;

    await reaches(1000);
    expect(handled).toEqual(new Set(Array(1000).keys()));
    fault.resolve();
    for (const id of calls) await stands(tenant, id, { state: "succeeded" });
    await shows(tenant, "/queues/orders", EMPTY);
    await shows(tenant, "/triggers/reader", { active: true });
    expect(server.log).toContain("SLESS_RABBITMQ_URL");
    expect(server.log).not.toContain("w0rd");
  });
});
