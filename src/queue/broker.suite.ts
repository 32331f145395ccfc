// What every broker must do.
import { afterEach, beforeEach, expect, test } from "bun:test";
import fc from "fast-check";
import { eventually } from "#test/eventually.ts";
import { type Broker, MOST_READ, type Settlement } from "./broker.ts";
import { afterFailure, type Message } from "./message.ts";
import type { QueueKey } from "./names.ts";

const PREFETCH = 10;
const EMPTY = { waiting: 0, retrying: 0, dead: 0 };

const messageOf = (id: string): Message => ({ id, body: Buffer.from(id), failures: 0 });
const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));
const failing = (part: "retrying" | "dead", message: Message) => ({
  part,
  message: afterFailure(message, "why"),
});

export function brokerSuite(open: () => Broker) {
  let broker: Broker;
  let key: QueueKey;
  const stoppers: (() => Promise<void>)[] = [];
  beforeEach(async () => {
    broker ??= open();
    key = { namespace: crypto.randomUUID(), name: "orders" };
    await broker.declare(key);
  });
  afterEach(() => Promise.all(stoppers.splice(0).map((stop) => stop())));

  function read(settle: (message: Message, ending: AbortSignal) => Settlement | Promise<Settlement>) {
    const stopping = new AbortController();
    const seen: Message[] = [];
    const reading = broker.read(key, {
      signal: stopping.signal,
      prefetch: PREFETCH,
      onStart() {},
      onLoss() {},
      async handle(message, ending) {
        seen.push(message);
        return settle(message, ending);
      },
    });
    const stop = () => {
      stopping.abort();
      return reading;
    };
    stoppers.push(stop);
    return { seen, stop, sees: (count: number) => eventually(() => expect(seen).toHaveLength(count)) };
  }
  const addAll = (ids: string[]) => Promise.all(ids.map((id) => broker.add(key, messageOf(id))));
  const counts = (expected: object) =>
    eventually(async () => expect(await broker.declare(key)).toMatchObject({ ...EMPTY, ...expected }));

  test("any message comes out as it went in, and as a dead letter with any cause", async () => {
    const text = fc.string({ unit: "grapheme", minLength: 1, maxLength: 20 });
    const samples = fc.sample(
      fc.record({
        body: fc.uint8Array({ maxLength: 5000, size: "max" }),
        contentType: fc.option(text, { nil: undefined }),
        metadata: fc.option(fc.string({ unit: "binary", minLength: 1, maxLength: 9000, size: "max" }), {
          nil: undefined,
        }),
        cause: fc.string({ unit: "binary", maxLength: 3000, size: "max" }),
      }),
      { seed: 1, numRuns: 40 },
    );
    const comparable = ({ body, contentType, metadata }) => [Buffer.from(body), contentType, metadata];
    const failed = new Map<string, Message>();
    await Promise.all(
      samples.map(({ cause, ...it }, index) => broker.add(key, { ...it, id: String(index), failures: 0 })),
    );
    const { sees } = read((message) => {
      failed.set(message.id, afterFailure(message, samples[message.id].cause));
      return { part: "dead", message: failed.get(message.id) };
    });
    await sees(samples.length);
    await counts({ dead: samples.length });
    for (const dead of await broker.readDead(key, 100)) {
      expect(comparable(dead)).toEqual(comparable(samples[dead.id]));
      expect(dead).toMatchObject({ failures: 1, failure: failed.get(dead.id).failure });
    }
  });

  test("a reader has a bounded number at once, and those that it gives back come again, however often", async () => {
    await addAll(numbers(PREFETCH + 5));
    const holding = read(
      (_, ending) => new Promise((resolve) => ending.addEventListener("abort", () => resolve("released"))),
    );
    await holding.sees(PREFETCH);
    await counts({ waiting: 5, readers: 1 });
    await holding.stop();
    await counts({ waiting: PREFETCH + 5, readers: 0 });

    let releases = 30;
    const { seen, sees } = read(({ id }) => (id === "0" && releases-- > 0 ? "released" : "done"));
    await sees(PREFETCH + 35);
    expect(seen.map(({ failures }) => failures)).not.toContain(1);
    await counts({});
  });

  test("readers share the messages, and no two get the same", async () => {
    const readers = [1, 2, 3].map(() => read(() => Bun.sleep(2).then(() => "done")));
    await counts({ readers: 3 });
    await addAll(numbers(200));
    const ids = () => readers.flatMap(({ seen }) => seen.map(({ id }) => id));
    await eventually(() => expect(ids().sort()).toEqual(numbers(200).sort()));
    for (const { seen } of readers) expect(seen).not.toBeEmpty();
  });

  test("a retry waits behind the others, and outlasts its reader", async () => {
    await addAll(["bad"]);
    const first = read((message) => failing("retrying", message));
    await first.sees(1);
    await first.stop();
    await counts({ retrying: 1 });
    await addAll(["good"]);
    const { seen, sees } = read(() => "done");
    await sees(2);
    expect(seen).toMatchObject([{ id: "good" }, { id: "bad", failures: 1, failure: { cause: "why" } }]);
  });

  test("dead letters stay in order when read, and can be sent back or purged", async () => {
    const dying = read((message) => failing("dead", message));
    for (const [index, id] of numbers(4).entries()) {
      await addAll([id]);
      await counts({ dead: index + 1 });
    }
    await dying.stop();
    for (const most of [2, 4, 1, 3, 4]) {
      expect((await broker.readDead(key, most)).map(({ id }) => id)).toEqual(numbers(most));
      expect(await broker.declare(key)).toMatchObject({ dead: 4 });
    }

    expect((await broker.redriveDead(key)).sort()).toEqual(numbers(4));
    await counts({ waiting: 4 });
    const { seen } = read((message) => failing("dead", message));
    await counts({ dead: 4 });
    expect(seen).toMatchObject(Array(4).fill({ failures: 0, failure: undefined }));
    expect(await broker.purgeDead(key)).toBe(4);
    await counts({});
  });

  test("one dead letter is found, sent back or purged, also from behind all that can be read", async () => {
    const count = MOST_READ + 5;
    await addAll(numbers(count));
    const dying = read((message) => failing("dead", message));
    await counts({ dead: count });
    await dying.stop();
    const readable = (await broker.readDead(key, MOST_READ)).map(({ id }) => id);
    const [near, far] = [readable[3], numbers(count).find((id) => !readable.includes(id))];
    for (const id of [near, far]) expect(await broker.findDead(key, id)).toMatchObject({ id, failures: 1 });
    expect(await broker.purgeDead(key, near)).toBe(1);
    expect(await broker.redriveDead(key, far)).toEqual([far]);
    await counts({ waiting: 1, dead: count - 2 });
    expect(await broker.findDead(key, far)).toBeUndefined();
    expect([await broker.purgeDead(key, far), await broker.redriveDead(key, near)]).toEqual([0, []]);
    const { seen, sees } = read(() => "done");
    await sees(1);
    expect(seen).toMatchObject([{ id: far, failures: 0 }]);
    await counts({ dead: count - 2 });
  });

  test("erasing a queue leaves the one of that name in another namespace", async () => {
    const other = { ...key, namespace: `${key.namespace}-2` };
    await broker.declare(other);
    await Promise.all([addAll(["ours"]), broker.add(other, messageOf("theirs"))]);
    await broker.erase(key);
    await counts({});
    expect(await broker.declare(other)).toMatchObject({ waiting: 1 });
  });
}
