import { expect, test } from "bun:test";
import { queuesIn, topologyOf } from "#queue/topology.ts";
import { eventually } from "#test/eventually.ts";
import { rabbitMqTools } from "#test/rabbitmq.ts";
import { scenario } from "#test/scenario.ts";
import { runSless, Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { type Delivery, publish, refusal, Site, shows, v1 } from "./site.ts";

const EMPTY = { waiting: 0, retrying: 0, dead: 0 };

const SHOUTS = `module.exports = async ({ request }) =>
  request.body === "bad"
    ? { status: 422, body: "no good" }
    : { body: [request.body.toUpperCase(), request.get("keda-topic"), request.get("content-type")].join(" ") };`;

const mqt = (type: string) => `
resource "fission_simple_function" "shout" {
  name     = "shout"
  runtime  = "nodejs"
  code_dir = "code"
}
resource "fission_mqt" "words" {
  name           = "words"
  function       = fission_simple_function.shout.name
  mq_type        = "${type}"
  topic          = "words"
  response_topic = "orders"
  error_topic    = "orders"
  max_retries    = 1
  content_type   = "text/plain"
}`;

test("with no broker, the setting is named", async () => {
  await using server = await new Server().start();
  const tenant = await server.tenant();
  await v1(tenant, "POST /ensure");
  expect(await v1(tenant, "POST /queues/orders/messages", {})).toMatchObject(
    refusal(503, "SLESS_RABBITMQ_URL"),
  );
});

describeWith([...rabbitMqTools, "terraform"], "queues", () => {
  const site = new Site({ SLESS_MAX_QUEUES: "3", SLESS_MAX_MESSAGE_KB: "4" });
  const { server, broker } = site;
  const administer = async (...args: string[]) =>
    expect(await runSless(["tenants", ...args, "--data-dir", server.dataDirectory])).toMatchObject({
      status: 0,
    });

  test("a message reaches the function, and waits while its trigger is disabled", async () => {
    const tenant = await site.tenant();
    const seen: Delivery[] = [];
    const id = await publish(tenant, { n: 1 });
    await site.consume(tenant, (delivery) => seen.push(delivery));
    const headers = { "x-sless-message-id": id, "x-sless-attempt": "1", "x-sless-queue": "orders" };
    await eventually(() => expect(seen).toMatchObject([{ event: { n: 1 }, headers }]));
    await shows(tenant, "/triggers/reader", { active: true });
    await eventually(async () =>
      expect(JSON.stringify(await v1(tenant, "GET /functions/worker/invocations"))).toContain(
        '"trigger":"queue"',
      ),
    );
    expect(await v1(tenant, "DELETE /queues/orders")).toMatchObject(refusal(409, "A trigger reads"));

    await v1(tenant, "PATCH /triggers/reader", { enabled: false });
    await shows(tenant, "/triggers/reader", { active: false, settled: true });
    await publish(tenant, { n: 2 });
    await shows(tenant, "/queues", [{ name: "orders", waiting: 1 }]);
    await v1(tenant, "PATCH /triggers/reader", { enabled: true });
    // What Terraform sees, and would warn of.
    expect((await v1(tenant, "GET /triggers/reader?wait=30")).body).toMatchObject({ active: true });
    await eventually(() => expect(seen.map(({ event }) => event.n)).toEqual([1, 2]));

    await v1(tenant, "PATCH /triggers/reader", { queue: "other" });
    await publish(tenant, { n: 3 }, "other");
    await eventually(() => expect(seen.map(({ event }) => event.n)).toEqual([1, 2, 3]));

    await broker.delete(topologyOf(tenant.key("other")).waiting);
    await publish(tenant, { n: 4 }, "other");
    await eventually(() => expect(seen.map(({ event }) => event.n)).toEqual([1, 2, 3, 4]));
  });

  test("a failing message is retried behind the others, dies with its cause, and can be sent back", async () => {
    const tenant = await site.tenant();
    const seen: string[] = [];
    let isBroken = true;
    const listener = ({ event, headers }: Delivery) => {
      seen.push(`${event} ${headers["x-sless-attempt"]}`);
      if (event === "bad" && isBroken) throw new Error("the ledger is closed");
    };
    await site.consume(tenant, listener, { max_retries: 2 });
    const id = await publish(tenant, "bad");
    await shows(tenant, "/queues/orders", { retrying: 1 });
    await publish(tenant, "good");
    await shows(tenant, "/queues/orders", { ...EMPTY, dead: 1 });
    expect(seen.toSorted()).toEqual(["bad 1", "bad 2", "bad 3", "good 1"]);
    expect(seen.at(-1)).toBe("bad 3");

    const dead = [{ id, body: '"bad"', attempts: 3, cause: expect.stringContaining("the ledger is closed") }];
    for (const _ of ["read", "read again"])
      expect((await v1(tenant, "GET /queues/orders/dead-letters")).body).toMatchObject(dead);
    isBroken = false;
    expect((await v1(tenant, "POST /queues/orders/dead-letters/redrive")).body).toEqual({ moved: 1 });
    await eventually(() => expect(seen.slice(4)).toEqual(["bad 1"]));
    await shows(tenant, "/queues/orders", EMPTY);
  });

  test("a tenant's queues are its own, within limits, and go with it", async () => {
    const [ours, theirs] = [await site.tenant(server, "leaves"), await site.tenant()];
    const seen: unknown[] = [];
    await site.consume(theirs, ({ event }) => seen.push(event));
    await publish(ours, "ours");
    await publish(theirs, "theirs");
    await eventually(() => expect(seen).toEqual(["theirs"]));
    await shows(ours, "/queues/orders", { waiting: 1 });
    for (const route of ["POST /queues/orders/messages", "GET /queues/orders/dead-letters", "GET /queues"])
      expect((await v1(theirs, route, undefined, ours.namespace)).status).toBe(403);

    const send = (queue: string, body: unknown) => v1(ours, `POST /queues/${queue}/messages`, body);
    expect(await send("orders%2Fdead", {})).toMatchObject(refusal(422, "A queue's name must be"));
    expect(await send("orders", "x".repeat(5000))).toMatchObject(refusal(413, "4 KB (SLESS_MAX_MESSAGE_KB)"));
    expect(await send("orders", new Blob(["{"], { type: "application/json" }))).toMatchObject(
      refusal(400, "not valid JSON"),
    );
    expect(await send("orders", new Blob(["x"], { type: "a".repeat(300) }))).toMatchObject(
      refusal(422, "content type"),
    );
    await publish(ours, {}, "orders.dead");
    await publish(ours, {}, "third");
    expect(await send("fourth", {})).toMatchObject(refusal(429, "SLESS_MAX_QUEUES"));
    expect((await v1(ours, "DELETE /queues/third")).status).toBe(204);
    expect((await v1(ours, "GET /queues/third")).status).toBe(404);
    await publish(ours, {}, "fourth");
    await shows(ours, "/queues/orders", { ...EMPTY, waiting: 1 });

    await site.consume(ours, () => {}, { queue: "fourth" });
    await shows(ours, "/triggers/reader", { active: true });
    await administer("delete", "leaves", "--yes");
    const parts = ["orders", "third", "fourth"].flatMap((name) => queuesIn(topologyOf(ours.key(name))));
    expect(await Promise.all(parts.map((part) => broker.has(part)))).not.toContain(true);
    expect(await broker.has(topologyOf(theirs.key("orders")).waiting)).toBe(true);
  });

  test("a full queue refuses more; throttled calls and a suspension use up no retries", async () => {
    const settings = {
      SLESS_RABBITMQ_URL: broker.url,
      SLESS_MAX_QUEUE_LENGTH: "6",
      SLESS_CONCURRENCY_LIMIT: "2",
    };
    await using strict = await new Server(settings).start();
    const tenant = await site.tenant(strict);
    const answers = await Promise.all(
      Array.from({ length: 9 }, (_, n) => v1(tenant, "POST /queues/orders/messages", n)),
    );
    const full = refusal(429, "SLESS_MAX_QUEUE_LENGTH");
    expect(answers.filter(({ status }) => status !== 202)).toMatchObject([full, full, full]);

    const attempts: string[] = [];
    const gate = Promise.withResolvers<void>();
    const listener = ({ headers }: Delivery) => attempts.push(headers["x-sless-attempt"]) && gate.promise;
    await site.consume(tenant, listener, { max_retries: 0 });
    await eventually(() => expect(attempts).not.toBeEmpty());
    const tenants = (verb: string) =>
      runSless(["tenants", verb, tenant.namespace, "--data-dir", strict.dataDirectory]);
    await tenants("suspend");
    gate.resolve();
    // Long enough for the others to be refused once more.
    await Bun.sleep(1500);
    expect(attempts.length).toBeLessThanOrEqual(2);
    await tenants("resume");
    await eventually(() => expect(attempts).toEqual(Array(6).fill("1")));
    await shows(tenant, "/queues/orders", EMPTY);
  });

  test("a fission_mqt of type rabbitmq runs, with its response and error topics", async () => {
    const tenant = await site.tenant();
    await scenario(tenant, {
      steps: [
        {
          hcl: mqt("kafka"),
          files: { "code/index.js": SHOUTS },
          says: ["does not run a MessageQueueTrigger"],
        },
        {
          hcl: mqt("rabbitmq"),
          async check(_, output) {
            expect(output).not.toContain("does not run");
            await publish(tenant, new Blob(["hello"]), "words");
            await publish(tenant, new Blob(["bad"]), "words");
            await shows(tenant, "/queues/words/dead-letters", [
              { attempts: 2, cause: "The function answered 422. no good" },
            ]);
            await shows(tenant, "/queues/orders", { waiting: 2 });
            expect(JSON.stringify(await tenant.api("GET /functions/shout/invocations"))).toContain(
              '"trigger":"queue"',
            );
            expect((await v1(tenant, "DELETE /queues/words/dead-letters")).body).toEqual({ deleted: 1 });
          },
        },
      ],
    });
    const passedOn = await broker.take(topologyOf(tenant.key("orders")).waiting);
    expect(passedOn).toEqual(["HELLO words text/plain", expect.any(String)]);
    expect(JSON.parse(passedOn[1])).toMatchObject({ topic: "words", attempts: 2, body: "bad" });
  });

  test("of 1,000 messages none is lost, though the broker is restarted and both it and the server are killed", async () => {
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
    const publishAll = (from: number) =>
      Promise.all(
        Array.from({ length: 10 }, async (_, lane) => {
          for (let n = from + lane; n < from + 500; n += 10)
            await eventually(() => publish(tenant, n), 100_000);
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
    await shows(tenant, "/queues/orders", EMPTY);
    await shows(tenant, "/triggers/reader", { active: true });
    expect(server.log).toContain("SLESS_RABBITMQ_URL");
    expect(server.log).not.toContain("w0rd");
  });
});
