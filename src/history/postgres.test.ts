import { afterAll, beforeAll, expect, test } from "bun:test";
import { issueCertificate } from "#test/certificates.ts";
import { eventually } from "#test/eventually.ts";
import { call, hello, line, month, options } from "#test/history.ts";
import { startPgBouncer } from "#test/pgbouncer.ts";
import { Postgres, postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { historySuite } from "./history.suite.ts";
import { History } from "./history.ts";
import { openPostgres } from "./postgres.ts";
import { connectorFor } from "./postgres-connection.ts";

describeWith([...postgresTools, "pgbouncer", "openssl"], "history on PostgreSQL", () => {
  let postgres: Postgres;
  let pooler: Awaited<ReturnType<typeof startPgBouncer>>;
  let authority: ReturnType<typeof issueCertificate>;
  beforeAll(async () => {
    authority = issueCertificate("/CN=authority");
    postgres = await Postgres.start({
      certificate: issueCertificate("/CN=postgres", { issuer: authority, names: "IP:127.0.0.1" }),
      access: ["hostssl template1 all all reject", "host all all all scram-sha-256"],
    });
    pooler = await startPgBouncer(postgres);
  });
  afterAll(async () => {
    await pooler?.stop();
    await postgres.stop();
  });
  const pooled = async () => pooler.before(await postgres.createDatabase());

  // What works behind a pooler in transaction mode works without one, as the tests below also show.
  historySuite({
    newLocation: pooled,
    connect: openPostgres,
    fromTheFuture: "INSERT INTO history_migrations VALUES (99)",
  });

  test("a replica that vanishes in a transaction gives its rows up before another's query times out", async () => {
    const url = await postgres.createDatabase();
    const [lost, left] = [await openPostgres(url), await openPostgres(url)];
    const [locked, revival] = [Promise.withResolvers(), Promise.withResolvers()];
    const insert = "INSERT INTO history_tenants VALUES ('n', $1)";
    const abandoned = lost.transaction(async (transaction) => {
      locked.resolve(await transaction.query(insert, 1));
      await revival.promise;
    });
    const outcome = abandoned.then(
      () => "committed",
      () => "rolled back",
    );
    await locked.promise;
    await left.transaction(async (transaction) => {
      await transaction.query("SET LOCAL lock_timeout = '12s'");
      await transaction.query(insert, 2);
    });
    revival.resolve();
    expect(await outcome).toBe("rolled back");
    await Promise.all([lost.close(), left.close()]);
  });

  test("TLS is used where it is offered and allowed, unless the URL says otherwise", async () => {
    const isEncrypted = async (url: string) => {
      const database = await openPostgres(url);
      const [{ ssl }] = await database.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
      await database.close();
      return ssl;
    };
    const url = await postgres.createDatabase();
    expect(await isEncrypted(url)).toBe(true);
    expect(await isEncrypted(`${url}?application_name=a%20b`)).toBe(true);
    expect(await isEncrypted(`${url}?sslmode=disable`)).toBe(false);
    expect(await isEncrypted(`${url}?sslmode=verify-full&sslrootcert=${authority.certPath}`)).toBe(true);
    await expect(isEncrypted(`${url}?sslmode=verify-full`)).rejects.toThrow("unable to verify");
    // The pooler offers none.
    await expect(isEncrypted(`${pooler.before(url)}?sslmode=require`)).rejects.toThrow("not support SSL");

    await using refusingTls = (await connectorFor(new URL(postgres.url("template1"))))(1);
    const [{ ssl }] = await refusingTls`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
    expect(ssl).toBe(false);
    await expect(isEncrypted(`${postgres.url("template1")}?sslmode=require`)).rejects.toThrow("pg_hba.conf");
  });

  test.each([
    ["directly", () => postgres.createDatabase()],
    ["through a pooler", pooled],
  ])("replicas migrate and write at once, %s, and a follower misses no line", async (_, newDatabase) => {
    const url = await newDatabase();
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
