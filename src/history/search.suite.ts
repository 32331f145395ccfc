import { expect, test } from "bun:test";
import fc from "fast-check";
import { call, type Fixture, hello, line, now, numbers, texts } from "#test/history.ts";
import type { History, LogLine } from "./history.ts";
import { BLOCK } from "./logs/blocks.ts";
import { DAY_MS, type InvocationQuery, type LogFilter } from "./records.ts";

function fillBlock(history: History, fields: Partial<LogLine> = {}) {
  for (const _ of numbers(BLOCK.lines)) history.append(line("-", fields));
}

async function pagedBack(history: History, filter: LogFilter, limit: number) {
  const found: string[] = [];
  let before: string | undefined;
  do {
    const page = await history.logs(hello, { ...filter, limit, before });
    found.unshift(...texts(page));
    before = page.older;
  } while (before);
  return found;
}

async function followed(history: History, filter: LogFilter, limit: number, start: string) {
  const found: string[] = [];
  for (let after = start; ; ) {
    const page = await history.logs(hello, { ...filter, limit, after });
    if (page.items.length === 0) return found;
    found.push(...texts(page));
    after = page.newest;
  }
}

export function searchSuite({ engine, open, connect }: Fixture) {
  test("a search takes plain text in any case, with or without blocks", async () => {
    const history = await open();
    const lines = {
      percent: "100% done",
      plain: "1000 done, snakeXcase",
      snake: "snake_case",
      path: "C:\\temp\\new",
      quotes: `it's "quoted" $1`,
      russian: "ОШИБКА: Нет Связи",
      escaped: '{"message": "\\u041e\\u0448\\u0438\\u0431\\u043a\\u0430"}',
      greek: "ΟΔΟΣΤΡΩΜΑ",
      accent: "cafe\u0301",
      odd: "a\0b\ud800😀\nsecond\tpart",
    };
    for (const text of Object.values(lines)) history.append(line(text, { requestId: "r-7", version: 3 }));
    history.append(line("\x1b[1;31mred\x1b[0m alert"));
    history.append(line("100% his", { namespace: "bob" }));
    history.append(line("100% other", { function: "other" }));
    const expected = {
      "0%": [lines.percent],
      e_c: [lines.snake],
      "\\temp\\n": [lines.path],
      "'S \"Q": [lines.quotes],
      $1: [lines.quotes],
      ошибка: [lines.russian, lines.escaped],
      "\\u04": [lines.escaped],
      "нет связи": [lines.russian],
      οδος: [lines.greek],
      CAFÉ: [lines.accent],
      "a\0b": [lines.odd],
      "😀\nsecond part": [lines.odd],
      "RED ALERT": ["red alert"],
      ...Object.fromEntries(
        ["31m", "stream", "stdout", "line", "requestId", "r-7", "done 1000", "*"].map((text) => [text, []]),
      ),
    };
    const results = async () =>
      Object.fromEntries(
        await Array.fromAsync(Object.keys(expected), async (text) => [
          text,
          await pagedBack(history, { text }, 9),
        ]),
      );
    expect(await results()).toEqual(expected);
    fillBlock(history);
    await history.indexLogs();
    expect(await results()).toEqual(expected);
  });

  test("any filter gives just its lines, paged or followed, whichever blocks there are", async () => {
    const location = await engine.newLocation();
    const [history, database] = [await open({}, location), await connect(location)];
    const start = (await history.logs(hello, { limit: 1 })).newest;
    const some = <T>(...values: T[]) => fc.constantFrom(...values);
    const fields = fc.record({
      word: some("alpha", "Beta gamma", "дельта"),
      level: some(undefined, 20, 30, 50),
      requestId: some(undefined, "a", "A", "ab"),
      version: some(undefined, 1, 11),
      stream: some("stdout", "stdout", "stderr"),
      lateness: some(0, 0, 0, 500),
    });
    const all = fc
      .sample(fields, { seed: 1, numRuns: 1500 })
      .map(({ word, level, lateness, ...rest }, index) => ({
        ...rest,
        level,
        time: now + index - lateness,
        text: JSON.stringify({ level, msg: `${word} #${index} ${index % 211 ? "" : "rare"}`.padEnd(150) }),
      }));
    for (const { text, level, ...rest } of all) {
      history.append(line(text, rest));
      history.append(line(text, { ...rest, function: "other" }));
    }
    const moment = fc.integer({ min: now - 100, max: now + 1600 });
    const filters = fc.record(
      {
        text: some("RARE", "a gam", "ЛЬТ", "#14", "absent"),
        level: some("info", "error", "fatal"),
        requestId: some("a", "ab", "none"),
        version: some(1, 11),
        stream: some("stdout", "stderr"),
        since: moment,
        until: moment,
      },
      { requiredKeys: [] },
    );
    const RANKS = { info: 30, error: 50, fatal: 60 };
    const passing = ({ text = "", level, since = 0, until = Infinity, ...same }) =>
      all
        .filter(
          (it) => it.text.toLowerCase().includes(text.toLowerCase()) && it.time >= since && it.time < until,
        )
        .filter(
          (it) =>
            (!level || it.level >= RANKS[level]) && Object.keys(same).every((key) => it[key] === same[key]),
        )
        .map((it) => it.text);
    const examples = [
      { text: "rare" },
      { text: "#" },
      { level: "error" },
      { requestId: "a" },
      { version: 1 },
      { stream: "stderr" },
    ];
    const check = (seed: number) =>
      fc.assert(
        fc.asyncProperty(filters, some(70, 1000), async (filter, limit) => {
          expect(await pagedBack(history, filter, limit)).toEqual(passing(filter));
          expect(await followed(history, filter, limit, start)).toEqual(passing(filter));
        }),
        { seed, numRuns: 10, examples: examples.map((filter) => [filter, 70]) },
      );

    await history.indexLogs();
    const blocks = await database.query(
      "SELECT * FROM history_log_blocks WHERE function = 'hello' ORDER BY after_id",
    );
    expect(blocks.length).toBeGreaterThan(12);
    await check(1);

    for (const { after_id } of [blocks[0], blocks[4], blocks[5], blocks[6], blocks[7], blocks[10]])
      await database.query(
        "DELETE FROM history_log_blocks WHERE function = 'hello' AND after_id = $1",
        Number(after_id),
      );
    // This is a block without its first line. Such overlaps come when two replicas index while one prunes.
    const { after_id, tags, text } = blocks[2];
    const shift = Number.parseInt(tags, 10);
    const overlapping = {
      ...blocks[2],
      after_id: Number(after_id) + shift,
      tags: tags.replace(/.*\n/, "").replace(/^\d+/gm, (offset) => offset - shift),
      text: text.replace(/.*\n/, ""),
    };
    await database.transaction((transaction) => transaction.insert("history_log_blocks", [overlapping]));
    await check(2);
  });

  test("a block hides no line from a search for any part of it", async () => {
    const history = await open();
    const unit = fc.constantFrom(..."aafgx0179 -éЖ", " the ", "order ", " is");
    const lines = fc.sample(fc.string({ unit, minLength: 12, maxLength: 16 }), { seed: 1, numRuns: 8 });
    for (const text of lines) history.append(line(text));
    // This much padding makes the block's lists worth keeping.
    history.append(line(".".repeat(BLOCK.characters)));
    await history.indexLogs();
    const part = fc.tuple(fc.constantFrom(...lines), fc.nat(10), fc.integer({ min: 3, max: 18 }));
    await fc.assert(
      fc.asyncProperty(part, async ([whole, start, length]) => {
        expect(await pagedBack(history, { text: whole.slice(start, start + length) }, 9)).toContain(whole);
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  test("a follower's cursor passes the lines that did not match", async () => {
    const history = await open();
    history.append(line("wanted"));
    history.append(line("other"));
    const { newest } = await history.logs(hello, { limit: 9, text: "wanted" });
    expect(newest).toBe((await history.logs(hello, { limit: 9 })).newest);
    history.append(line("other"));
    history.append(line("wanted too"));
    expect(texts(await history.logs(hello, { limit: 9, text: "wanted", after: newest }))).toEqual([
      "wanted too",
    ]);
  });

  test("an earlier release's lines are read and found, and a search has them put in blocks", async () => {
    const location = await engine.newLocation();
    const [history, database] = [await open({}, location), await connect(location)];
    const rows = ["\x1b[32mОк\x1b[0m", '{"level":"error"}', ...numbers(2 * BLOCK.lines)].map((text) => ({
      kind: "log",
      namespace: "ann",
      function: "hello",
      time: now,
      bytes: 0,
      detail: JSON.stringify({ stream: "stdout", line: text }),
    }));
    await database.transaction((transaction) => transaction.insert("history_entries", rows));
    for (const _ of ["without blocks", "with them"]) {
      expect((await history.logs(hello, { limit: 9, text: "ОК" })).items).toEqual([line("Ок")]);
      expect((await history.logs(hello, { limit: 9, level: "warn" })).items).toMatchObject([
        { level: "error" },
      ]);
      await history.indexLogs();
    }
    expect(await database.query("SELECT last_id FROM history_log_blocks")).toHaveLength(2);
  });

  test("no block outlives its lines", async () => {
    const location = await engine.newLocation();
    const [history, database] = [
      await open({ maxBytesPerTenant: 60_000 }, location),
      await connect(location),
    ];
    const owners = async () =>
      (await database.query("SELECT namespace FROM history_log_blocks ORDER BY 1")).map(
        (row) => row.namespace,
      );
    fillBlock(history, { namespace: "aged", time: now - 8 * DAY_MS });
    for (const time of [now - 1, now]) fillBlock(history, { namespace: "full", time });
    for (const namespace of ["ann", "bob"]) fillBlock(history, { namespace });
    await history.indexLogs();
    expect(await owners()).toEqual(["aged", "ann", "bob", "full", "full"]);
    await history.prune();
    await history.forget("ann", "hello");
    await history.forget("bob");
    expect(await owners()).toEqual(["full"]);
  });

  test("picks calls by failure, request, version, trigger and time, through many that do not match", async () => {
    const history = await open();
    const calls = {
      oldest: { status: 500, requestId: "m", version: 1, attempt: 1, trigger: "queue" },
      left: { status: 499, error: "It left.", requestId: 'm"%', version: 11 },
      disguised: {
        status: 404,
        path: '/,"status":500,"error":"x","version":1}{"trigger":"queue",',
        requestId: "M",
        error: "",
      },
      latest: { requestId: "m", version: 1 },
    };
    for (const [index, [triggerName, fields]] of Object.entries(calls).entries()) {
      history.record(call({ ...fields, triggerName, time: now + index }));
      for (const _ of numbers(1100)) history.record(call({ time: now + index, version: 2 }));
    }
    history.record(call({ ...calls.oldest, namespace: "bob" }));
    const picked = async (filter: Partial<InvocationQuery>, cursor?: string) => {
      const { items, next } = await history.invocations(hello, { ...filter, limit: 1, cursor });
      return [...items.map((item) => item.triggerName), ...(next ? await picked(filter, next) : [])];
    };
    expect(await picked({ failed: true })).toEqual(["left", "oldest"]);
    expect(await picked({ requestId: "m" })).toEqual(["latest", "oldest"]);
    expect(await picked({ requestId: 'm"%' })).toEqual(["left"]);
    expect(await picked({ version: 1 })).toEqual(["latest", "oldest"]);
    expect(await picked({ trigger: "queue" })).toEqual(["oldest"]);
    expect(await picked({ triggerName: "left" })).toEqual(["left"]);
    expect(await picked({ version: 1, failed: false })).toEqual(["latest"]);
    expect(await picked({ failed: true, since: now + 1 })).toEqual(["left"]);
    expect(await picked({ failed: true, until: now + 1 })).toEqual(["oldest"]);
  });
}
