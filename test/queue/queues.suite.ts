import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { scenario } from "#test/scenario.ts";
import { runSless } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { type Delivery, publish, refusal, type Site, shows, TRACE, v1 } from "./site.ts";

export const EMPTY = { waiting: 0, retrying: 0, dead: 0 };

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

/** Queues and their triggers, as tenants see them on either broker. */
export function queuesSuite(site: Site) {
  const { server } = site;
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

  test("a publisher's trace reaches the function, on a retry too, and the message's id is the request's", async () => {
    const tenant = await site.tenant();
    const seen: Delivery["headers"][] = [];
    await site.consume(tenant, ({ headers }) => {
      if (seen.push(headers) === 1) throw new Error("Not yet.");
    });
    const send = async (trace: object) => {
      const init = { method: "POST", headers: { ...tenant.authorization, ...trace }, body: "1" };
      const url = `${server.url}/v1/namespaces/${tenant.namespace}/queues/orders/messages`;
      return (await (await fetch(url, init)).json()).id;
    };
    const traced = { ...TRACE, "x-request-id": await send(TRACE) };
    await eventually(() => expect(seen).toMatchObject([traced, traced]));
    await send({ ...TRACE, traceparent: "nonsense" });
    await eventually(() => expect(seen).toHaveLength(3));
    expect(seen[2]).not.toContainAnyKeys(Object.keys(TRACE));
  });

  test("a status in what handle(event) returns is only data, and in other styles a 500 is retried", async () => {
    const tenant = await site.tenant();
    await (await V1.of(tenant)).apply("/functions/event", { runtime: "nodejs" }, handling("{ status: 500 }"));
    await tenant.deploy("fission", { "index.js": "module.exports = async () => ({ status: 500 });" });
    for (const name of ["event", "fission"]) {
      await publish(tenant, {}, name);
      await v1(tenant, "POST /triggers", {
        name,
        type: "queue",
        queue: name,
        function_ref: name,
        max_retries: 1,
      });
    }
    await shows(tenant, "/queues/fission/dead-letters", [{ attempts: 2 }]);
    await shows(tenant, "/functions/event/invocations", { items: [{ status: 200, trigger: "queue" }] });
    await shows(tenant, "/queues/event", EMPTY);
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
    const back = await site.tenant(server, "leaves");
    await publish(back, "new");
    await shows(back, "/queues", [{ name: "orders", waiting: 1 }]);
  });

  test("a full queue refuses more; throttled calls and a suspension use up no retries", async () => {
    await using strict = await site
      .newServer({ SLESS_MAX_QUEUE_LENGTH: "6", SLESS_CONCURRENCY_LIMIT: "2" })
      .start();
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
    const passedOn: string[] = [];
    await site.serve(tenant, "collect", {}, ({ body }) => passedOn.push(body.toString()));
    await v1(tenant, "POST /triggers", {
      name: "c",
      type: "queue",
      queue: "orders",
      function_ref: "collect",
    });
    await eventually(() => expect(passedOn).toHaveLength(2));
    passedOn.sort();
    expect(passedOn).toEqual(["HELLO words text/plain", expect.any(String)]);
    expect(JSON.parse(passedOn[1])).toMatchObject({ topic: "words", attempts: 2, body: "bad" });
  });
}
