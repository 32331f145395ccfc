import { afterAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { readSettings } from "#app/settings.ts";
import { issueCertificate } from "#test/certificates.ts";
import { scratchDirectory } from "#test/files.ts";
import { startPgBouncer } from "#test/pgbouncer.ts";
import { freePorts } from "#test/ports.ts";
import { Postgres, postgresTools } from "#test/postgres.ts";
import { RabbitMq, rabbitMqTools } from "#test/rabbitmq.ts";
import { S3Server } from "#test/s3.ts";
import { describeWith } from "#test/tools.ts";
import { findingsOf } from "./check.ts";
import { serviceChecks } from "./services.ts";

async function report(check: string, settings: Record<string, string>) {
  const findings = await findingsOf({ settings: readSettings(settings) }, { [check]: serviceChecks[check] });
  return findings.map(({ status, message }) => `${status}: ${message}`).join("\n");
}

describeWith([...postgresTools, "pgbouncer", "openssl", "weed", ...rabbitMqTools], "outside services", () => {
  const cleanUp = new AsyncDisposableStack();
  const stopped = <T extends { stop(): Promise<void> }>(it: T) => cleanUp.adopt(it, () => it.stop());
  afterAll(() => cleanUp.disposeAsync());

  test.concurrent("PostgreSQL: with TLS, in plain text, behind a pooler, and unreachable", async () => {
    const postgres = stopped(await Postgres.start({ certificate: issueCertificate("/CN=postgres") }));
    const pooler = stopped(await startPgBouncer(postgres));
    const url = await postgres.createDatabase();
    const at = (SLESS_DATABASE_URL: string) => report("database", { SLESS_DATABASE_URL });

    expect(await at(url)).toMatch(/^ok: PostgreSQL [\d.]+ answers at 127.0.0.1:\d+ with TLS\.$/);
    expect(await at(`${url}?sslmode=disable`)).toMatch(/^ok: .* answers at \S+\nwarning: .*plain text/);
    // The pooler's own connection has TLS, and ours to the pooler has none.
    expect(await at(pooler.before(url))).toMatch(/^ok: .*:\d+, behind a pooler.*\nwarning: .*plain text/);
    expect(await at(postgres.url("postgres", "hunter2"))).toMatch(
      /^failure: (?!.*hunter2).*authentication failed/,
    );
    expect(await at(url.replace(`:${postgres.port}/`, `:${freePorts(1)[0]}/`))).toStartWith(
      "failure: Cannot open",
    );
  });

  test.concurrent("RabbitMQ: with the rights that the manual names, and with a wrong password", async () => {
    const broker = stopped(new RabbitMq());
    await broker.start();
    const at = (SLESS_RABBITMQ_URL: string) => report("broker", { SLESS_RABBITMQ_URL });
    expect(await at(broker.url)).toMatch(/^ok: RabbitMQ [\d.]+ answers/);
    expect(await at(broker.url.replace(/sless:.*@/, "sless:hunter2@"))).toMatch(
      /^failure: (?!.*hunter2).*REFUSED/,
    );
  });

  test.concurrent("a bucket and a folder are tried, and left empty", async () => {
    const bucket = await (await stopped(new S3Server()).start()).bucket();
    expect(await report("uploads", bucket.settings)).toStartWith("ok: An upload was written to the bucket");
    expect(await bucket.keys()).toEqual([]);
    expect(await report("uploads", { ...bucket.settings, SLESS_S3_SECRET_KEY: "wrong" })).toMatch(
      /^failure: .*SLESS_S3_SECRET_KEY/,
    );

    const folder = scratchDirectory();
    expect(await report("uploads", { SLESS_UPLOAD_DIR: folder })).toStartWith("ok");
    expect(readdirSync(folder, { recursive: true }).filter((path) => path.includes("doctor"))).toEqual([]);
  });
});
