import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { RabbitMq, rabbitMqTools } from "#test/rabbitmq.ts";
import { describeWith } from "#test/tools.ts";
import { V1 } from "#test/v1.ts";
import { MachineSite } from "./machine-site.ts";
import { releasedPrograms } from "./release.ts";
import { signIn } from "./site.ts";

const WORKER = `exports.handle = (event, { headers }) => {
  if (event.fails) throw new Error("refused");
  console.log("got", headers["x-sless-message-id"], JSON.stringify(event));
};`;

describeWith(["git", ...rabbitMqTools], "a queue of release 0.1.20", () => {
  test("keeps its dead letter, and today's code delivers the message that waited", async () => {
    await using cleanUp = new AsyncDisposableStack();
    const broker = cleanUp.adopt(new RabbitMq(), (it) => it.stop());
    const site = cleanUp.adopt(new MachineSite({ SLESS_RABBITMQ_URL: broker.url }), (it) => it.stop());
    await Promise.all([broker.start(), site.startReleased(await releasedPrograms())]);
    const v1 = await V1.of(await signIn(site, "owner"));
    const get = async (path: string) => (await v1.send(`GET ${path}`)).body;
    const expectCounts = (counts: object) =>
      eventually(async () => expect(await get("/queues")).toMatchObject([{ name: "orders", ...counts }]));
    const publish = (event: object) =>
      eventually(async () => {
        const { status, body } = await v1.send("POST /queues/orders/messages", event);
        expect(status).toBe(202);
        return body.id;
      });

    await v1.apply("/functions/worker", { runtime: "nodejs" }, { "handler.js": WORKER });
    await publish({ fails: true });
    await v1.apply("/triggers/reader", {
      type: "queue",
      queue: "orders",
      function_ref: "worker",
      max_retries: 0,
    });
    await expectCounts({ dead: 1 });
    await v1.apply("/triggers/reader", { enabled: false });
    const id = await publish({ order: 17 });
    const deadLetters = await get("/queues/orders/dead-letters");

    await site.startPresent();
    await expectCounts({ waiting: 1, dead: 1 });
    expect(await get("/queues/orders/dead-letters")).toMatchObject(deadLetters);
    await v1.apply("/triggers/reader", { enabled: true });
    await eventually(async () => {
      const { items } = (await v1.tenant.api("GET /functions/worker/logs")).body;
      expect(items.map(({ line }) => line)).toContain(`got ${id} {"order":17}`);
    });
    await expectCounts({ waiting: 0, retrying: 0, dead: 1 });
    await publish({ fails: true });
    await expectCounts({ dead: 2 });
    expect(await broker.isQuorum(`sless/${v1.tenant.namespace}/orders`)).toBe(false);
  });
});
