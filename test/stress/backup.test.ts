import { expect, test } from "bun:test";
import { mapInBatches } from "#support/async.ts";
import { backupOf, movedTo, serverFrom } from "#test/backups.ts";
import { eventually } from "#test/eventually.ts";
import { Server, type Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { Churn } from "./churn.ts";
import { diceOf, isFull, report } from "./form.ts";
import { ABSENT, subjectsOf, subjectsThere } from "./subject.ts";

const [TENANTS, BACKUPS, CHANGES_BETWEEN] = isFull ? [20, 5, 60] : [2, 1, 8];
/** Code this large is in `archives/`, where the server removes it with its function. */
const SHARE_OF_LARGE = 0.5;
const PATIENCE_MS = isFull ? 300_000 : 120_000;

/** It is slower than its caller, so that a backup meets calls in every state. */
const WORKER = `module.exports = async (req, res) => {
  const body = Buffer.concat(await req.toArray());
  await new Promise((resolve) => setTimeout(resolve, 100));
  res.end(body);
};`;

type Receipts = Bookkeeper["receipts"];

/** A tenant that keeps adding to all that is not a function, and notes whatever is acknowledged. */
class Bookkeeper {
  readonly receipts = { keys: [] as Tenant[], asyncCalls: [] as string[], messages: 0, calls: 0 };

  private constructor(private readonly v1: V1) {}

  static async of(tenant: Tenant) {
    const v1 = await V1.of(tenant);
    await tenant.deploy("work", { "index.js": WORKER }, { handlerStyle: "http", async: true });
    await tenant.deploy("hello", { "index.js": 'module.exports = () => "hello"' });
    return new Bookkeeper(v1);
  }

  async run(isOver: () => boolean) {
    const { v1, receipts } = this;
    const { tenant } = v1;
    for (let n = 0; !isOver(); n++) {
      if (n % 20 === 0) receipts.keys.push(await tenant.withKey({ name: `key-${n}`, scopes: ["read"] }));
      const headers = n % 2 ? { "idempotency-key": String(n) } : {};
      const accepted = await tenant.call("/work", { method: "POST", headers, body: String(n) });
      expect(accepted.status).toBe(202);
      receipts.asyncCalls.push((await accepted.json()).id);
      expect((await v1.send("POST /queues/unread/messages", { n })).status).toBe(202);
      receipts.messages++;
      expect(await tenant.text("/hello")).toBe("hello");
      receipts.calls++;
      await Bun.sleep(isFull ? 100 : 10);
    }
  }

  soFar(): Receipts {
    const { keys, asyncCalls } = this.receipts;
    return { ...this.receipts, keys: [...keys], asyncCalls: [...asyncCalls] };
  }

  async expectAt(server: Server, { keys, asyncCalls, messages, calls }: Receipts) {
    const tenant = movedTo(server, this.v1.tenant);
    for (const key of keys) expect((await movedTo(server, key).api("GET /functions")).status).toBe(200);
    const { body: queue } = await (await V1.of(tenant)).send("GET /queues/unread");
    expect(queue.waiting).toBeGreaterThanOrEqual(messages);
    const { body: usage } = await tenant.api("GET /usage");
    expect(usage.by_function.find(({ name }) => name === "hello").calls).toBeGreaterThanOrEqual(calls);
    await mapInBatches([...asyncCalls.entries()], 20, ([n, id]) =>
      eventually(async () => {
        const { body } = await tenant.api(`GET /async/${id}`);
        expect(body).toMatchObject({ state: "succeeded", result: String(n) });
      }, PATIENCE_MS),
    );
  }
}

/** Resolves to how many kept versions it has read, which needs their archives. */
async function expectOneOf(server: Server, { subject: original }: Churn, allowed: number[]) {
  const tenant = movedTo(server, original.tenant);
  const subject = (await subjectsThere(tenant)).find(({ name }) => name === original.name);
  const found = await eventually(async () => {
    const exists = await subject.settle();
    const version = await subject.answering();
    expect(version !== ABSENT, `${subject} answers if, and only if, it is listed`).toBe(exists);
    expect(allowed, String(subject)).toContain(version);
    return version;
  }, PATIENCE_MS);
  if (found === ABSENT) return 0;

  const { items } = (await tenant.api(`GET /functions/${subject.name}/versions`)).body;
  for (const [age, { version }] of items.entries()) {
    const { status, body } = await tenant.api(`POST /functions/${subject.name}/invoke?version=${version}`);
    expect({ status, body }).toMatchObject({
      status: 200,
      body: { status: 200, response_raw: expect.stringContaining(`${subject} v${found - age}`) },
    });
  }
  return items.length;
}

test(`${BACKUPS} backups during the churn of ${TENANTS} tenants restore all that was acknowledged before each`, async () => {
  await using server = await new Server().start();
  const tenants = await Promise.all(Array.from({ length: TENANTS }, (_, n) => server.tenant(`tenant-${n}`)));
  const subjects = (await Promise.all(tenants.map(subjectsOf))).flat();
  const churns = subjects.map((subject) => new Churn(subject, diceOf(String(subject)), SHARE_OF_LARGE));
  const bookkeeper = await Bookkeeper.of(await server.tenant());
  const changes = () => churns.reduce((sum, { acknowledged }) => sum + acknowledged, 0);

  let isOver = false;
  const running = Promise.all([...churns, bookkeeper].map((actor) => actor.run(() => isOver)));
  const backups = [];
  try {
    while (backups.length < BACKUPS) {
      const due = changes() + CHANGES_BETWEEN;
      const isDue = () => {
        expect(changes(), churns.flatMap(({ faults }) => faults).at(0)).toBeGreaterThanOrEqual(due);
        expect(bookkeeper.receipts.calls).toBeGreaterThan(0);
      };
      await Promise.race([running, eventually(isDue, PATIENCE_MS)]);
      const [receipts, places] = [bookkeeper.soFar(), churns.map(({ acknowledged }) => acknowledged)];
      const file = await backupOf(server.dataDirectory);
      // A change that was asked for while the backup ran may be in it too.
      backups.push({ file, receipts, allowed: churns.map(({ requested }, n) => requested.slice(places[n])) });
    }
  } finally {
    isOver = true;
    await running;
  }
  await server.stop();
  expect(churns.flatMap(({ faults }) => faults).slice(0, 10)).toEqual([]);

  let versions = 0;
  const logs = [server.log];
  for (const { file, receipts, allowed } of backups) {
    await using restored = await serverFrom(file);
    await bookkeeper.expectAt(restored, receipts);
    const counts = await mapInBatches([...churns.entries()], 4, ([n, churn]) =>
      expectOneOf(restored, churn, allowed[n]),
    );
    versions += counts.reduce((sum, count) => sum + count);
    logs.push(restored.log);
  }
  expect(logs.flatMap((log) => log.split("\n")).filter((line) => line.includes('"level":"error"'))).toEqual(
    [],
  );
  const { keys, asyncCalls, ...others } = backups.at(-1).receipts;
  report("Backups", {
    changes: changes(),
    versions,
    keys: keys.length,
    asyncCalls: asyncCalls.length,
    ...others,
  });
});
