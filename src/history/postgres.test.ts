import { afterAll, beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { call, hello, line, month, options } from "#test/history.ts";
import { Postgres, postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { historySuite } from "./history.suite.ts";
import { History } from "./history.ts";
import { openPostgres } from "./postgres.ts";

describeWith(postgresTools, "history on PostgreSQL", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await Postgres.start();
  });
  afterAll(() => postgres.stop());

  historySuite({
    newLocation: () => postgres.createDatabase(),
    connect: openPostgres,
    fromTheFuture: "INSERT INTO history_migrations VALUES (99)",
  });

  test("a follower misses no line of replicas that write at once", async () => {
    const url = await postgres.createDatabase();
    const [reader, ...writers] = await Promise.all([1, 2, 3].map(() => History.open(url, options)));
    const writing = writers.map(async (writer) => {
      for (let index = 0; index < 500; index++) {
        writer.append(line("x"));
        if (index % 25 === 24) await writer.flush();
      }
    });
    let after = Buffer.from("0").toString("base64url");
    let seen = 0;
    await eventually(async () => {
      const page = await reader.logs(hello, { limit: 1000, after });
      after = page.newest;
      seen += page.items.length;
      expect(seen).toBe(1000);
    });
    await Promise.all(writing);
    await Promise.all([reader, ...writers].map((history) => history.close()));
  });

  test("rides out a restart: reads say so, and nothing is lost", async () => {
    const url = await postgres.createDatabase();
    const history = await History.open(url, options);
    history.record(call());
    await history.flush();

    await postgres.halt();
    const failure = (work: Promise<unknown>) => work.catch((error) => error);
    expect(await failure(history.logs(hello, { limit: 1 }))).toMatchObject({ code: "unavailable" });
    history.record(call());
    expect(await failure(history.usage({ month }))).toMatchObject({ code: "unavailable" });
    history.record(call());
    expect(await failure(History.open(url, options))).toMatchObject({ code: "unavailable" });

    await postgres.resume();
    const observer = await History.open(url, options);
    await eventually(async () => expect(await observer.usage({ month })).toMatchObject([{ calls: 3 }]));
    expect((await history.invocations(hello, { limit: 9 })).items).toHaveLength(3);
    await Promise.all([history.close(), observer.close()]);
  });

  test("says why it cannot open, and never quotes the password", async () => {
    const address = `127.0.0.1:${postgres.port}`;
    for (const [url, reason] of [
      [postgres.url("postgres", "hunter2"), "password authentication failed"],
      [postgres.url("missing"), "does not exist"],
      [`postgres://sless:hunter2/x@${address}/postgres`, "percent-encoded"],
      [`mysql://sless:hunter2@${address}/postgres`, "postgres:// URL"],
    ]) {
      const error = await History.open(url, options).catch((thrown) => thrown);
      expect(error.message).toContain(reason);
      expect(JSON.stringify([error.message, error.stack, error.cause])).not.toMatch(/hunter2|w0rd/);
    }
  });
});
