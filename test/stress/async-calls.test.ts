import { expect, test } from "bun:test";
import { mapInBatches } from "#support/async.ts";
import { eventually } from "#test/eventually.ts";
import { RabbitMq, rabbitMqTools } from "#test/rabbitmq.ts";
import { Server, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { V1 } from "#test/v1.ts";
import { diceOf, isFull, report } from "./form.ts";
import { onSmallDisk } from "./small-disk.ts";

const [CALLS, ROUNDS] = isFull ? [10_000, 20] : [600, 3];
const SENDERS = 8;
const PATIENCE_MS = 120_000;

/** It is slower than its callers, so that each fault meets a backlog. A tenth fail once, and a fiftieth always. */
const WORKER = `module.exports = async (req, res) => {
  const body = Buffer.concat(await req.toArray()).toString();
  await new Promise((resolve) => setTimeout(resolve, 20));
  const n = parseInt(body);
  const fails = n % 50 === 0 || (n % 10 === 0 && req.headers["x-sless-attempt"] === "1");
  res.writeHead(fails ? 500 : 200).end(body);
};`;

const bodyOf = (n: number) => `${n} `.padEnd(500, "é");

/** Sends calls until told otherwise, and checks in the end what became of each that was accepted. */
class Senders {
  readonly accepted = new Map<string, number>();
  readonly refusals = new Set<string>();
  #next = 0;

  constructor(readonly tenant: Tenant) {}

  static async of(tenant: Tenant) {
    await tenant.deploy("work", { "index.js": WORKER }, { handlerStyle: "http", async: true, maxRetries: 2 });
    return new Senders(tenant);
  }

  /** Half have an Idempotency-Key. Any that gets no 202 is sent again, as a webhook's sender would. */
  sendUpTo(count: number) {
    const send = async (n: number) => {
      const headers = n % 2 ? { "idempotency-key": String(n) } : {};
      const response = await this.tenant.call("/work", { method: "POST", headers, body: bodyOf(n) });
      const { id, error } = await response.json();
      if (error) this.refusals.add(`${response.status} ${error}`);
      expect(response.status).toBe(202);
      this.accepted.set(id, n);
    };
    return Promise.all(
      Array.from({ length: SENDERS }, async () => {
        while (this.#next < count) {
          const n = this.#next++;
          await eventually(() => send(n), PATIENCE_MS);
        }
      }),
    );
  }

  /** The queue's files have room to spare in them, which large calls use up. */
  async fillUp(disk: { fill(): void }) {
    disk.fill();
    await eventually(async () => {
      const response = await this.tenant.call("/work", { method: "POST", body: `1${" ".repeat(250_000)}` });
      expect([response.status, await response.text()]).toEqual([
        503,
        expect.stringContaining("disk is full"),
      ]);
    });
  }

  /** Runs the fault at a random point of each round's calls. */
  async through(rounds: number, fault: (round: number) => Promise<unknown>) {
    const dice = diceOf("faults");
    for (let round = 0; round < rounds; round++) {
      const sending = this.sendUpTo((CALLS * (round + 1)) / rounds);
      const point = (CALLS * (round + 0.1 + 0.4 * dice())) / rounds;
      while (this.accepted.size < point) await Bun.sleep(1);
      await fault(round);
      await sending;
    }
  }

  async expectNoneLost() {
    const v1 = await V1.of(this.tenant);
    expect(this.accepted.size).toBe(CALLS);
    const states = await mapInBatches([...this.accepted], 20, ([id, n]) =>
      eventually(async () => {
        const { body } = await this.tenant.api(`GET /async/${id}`);
        expect(body).toMatchObject({ state: n % 50 === 0 ? "failed" : "succeeded", result: bodyOf(n) });
        return body.state;
      }, PATIENCE_MS),
    );
    // A request that was stored, but whose 202 was cut off, is one more call unless it had a key.
    const { dead } = await eventually(async () => {
      const { body } = await v1.send("GET /queues/async:work");
      expect(body).toMatchObject({ waiting: 0, retrying: 0 });
      expect(body.dead).toBeGreaterThanOrEqual(CALLS / 50);
      return body;
    });
    const count = (state: string) => states.filter((it) => it === state).length;
    return { accepted: CALLS, succeeded: count("succeeded"), failed: count("failed"), deadLetters: dead };
  }
}

describeWith(["bwrap", "unshare"], "async calls in the data directory", () => {
  test(`none of ${CALLS} is lost through ${ROUNDS} kills and a full disk`, async () => {
    await using disk = await onSmallDisk();
    const server = await disk.start();
    const senders = await Senders.of(await server.tenant());
    await senders.through(ROUNDS, async (round) => {
      const isDiskFull = round === 1;
      if (isDiskFull) await senders.fillUp(disk);
      await server.stop("SIGKILL");
      if (isDiskFull) disk.makeRoom();
      await disk.start();
    });
    report("Async calls on SQLite", { ...(await senders.expectNoneLost()), refusals: [...senders.refusals] });
  });

  test("they go on by themselves once a full disk has room again", async () => {
    await using disk = await onSmallDisk();
    const senders = await Senders.of(await (await disk.start()).tenant());
    await senders.through(1, async () => {
      await senders.fillUp(disk);
      disk.makeRoom();
    });
    await senders.expectNoneLost();
  });
});

// The quick form of this is in the tests of RabbitMQ, which have a broker running.
if (isFull) {
  describeWith(rabbitMqTools, "async calls on RabbitMQ", () => {
    test(`none of ${CALLS} is lost through ${ROUNDS} kills, and restarts of the broker`, async () => {
      await using cleanUp = new AsyncDisposableStack();
      const broker = cleanUp.adopt(new RabbitMq(), (it) => it.stop());
      const server = cleanUp.use(new Server({ SLESS_RABBITMQ_URL: broker.url }));
      await Promise.all([broker.start(), server.start()]);
      const senders = await Senders.of(await server.tenant());
      await senders.through(ROUNDS, async (round) => {
        if (round % 5 === 2) await (round % 2 ? broker.halt() : broker.kill()).then(() => broker.start());
        await server.stop("SIGKILL");
        await server.start();
      });
      report("Async calls on RabbitMQ", {
        ...(await senders.expectNoneLost()),
        refusals: [...senders.refusals],
      });
    });
  });
}
