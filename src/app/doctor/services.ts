// The services outside Kubernetes. They are tried from where the command runs.

import { connect } from "amqplib";
import type { Settings } from "#app/settings.ts";
import { openUploads } from "#app/stores.ts";
import { inspectPostgres } from "#history/postgres-inspection.ts";
import { messageOf } from "#support/problem.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";

const TIMEOUT_MS = 10_000;
const FROM_THE_POD = "If only the cluster can reach it, run this in the server's pod.";

/** For a cluster, which lacks something without each of them. */
export const serviceChecks: Checks<{ settings: Settings }> = { database, broker, uploads };

async function database({ settings }: { settings: Settings }): Promise<Verdict | Verdict[]> {
  if (!settings.SLESS_DATABASE_URL?.includes("://")) {
    const message = "There is no PostgreSQL, so history and usage end with the server's pod.";
    return warning(message, "Set the chart's database.existingSecret.");
  }
  try {
    const { address, version, isEncrypted, isPooled } = await inspectPostgres(settings.SLESS_DATABASE_URL);
    const way = isPooled ? ", behind a pooler in transaction mode, which sless supports" : "";
    const answers = ok(`PostgreSQL ${version} answers at ${address}${isEncrypted ? " with TLS" : ""}${way}.`);
    if (isEncrypted) return answers;
    const plain = warning(
      "The connection is in plain text, and carries tenants' logs.",
      `Turn on ${isPooled ? "the pooler's client_tls_sslmode" : "PostgreSQL's ssl"}, and end the URL with ?sslmode=require or ?sslmode=verify-full.`,
    );
    return [answers, plain];
  } catch (error) {
    return failure(messageOf(error), `Correct SLESS_DATABASE_URL, or start the database. ${FROM_THE_POD}`);
  }
}

async function broker({ settings: { SLESS_RABBITMQ_URL: url } }: { settings: Settings }): Promise<Verdict> {
  if (!url) {
    const message = "There is no RabbitMQ, so queues and async calls are refused.";
    return warning(message, "If you offer those, set the chart's rabbitmq.existingSecret.");
  }
  const { host } = new URL(url);
  const connection = await connect(url, { timeout: TIMEOUT_MS }).catch(messageOf);
  if (typeof connection === "string") {
    const remedy = `Correct the user, password and virtual host of SLESS_RABBITMQ_URL, or start the broker. ${FROM_THE_POD}`;
    return failure(`Cannot connect to RabbitMQ at ${host}: ${connection}`, remedy);
  }
  connection.on("error", () => {});
  try {
    const channel = await connection.createChannel();
    channel.on("error", () => {});
    // The queue ends with the connection.
    await channel.assertQueue(`sless/doctor-${crypto.randomUUID()}`, { exclusive: true, durable: false });
    return ok(`RabbitMQ ${connection.connection.serverProperties.version} answers at ${host}.`);
  } catch (error) {
    const remedy = "Let its user configure, write and read ^(sless/|amq.default$).";
    return failure(`RabbitMQ at ${host} makes no queue: ${messageOf(error)}`, remedy);
  } finally {
    await connection.close().catch(() => {});
  }
}

async function uploads({ settings }: { settings: Settings }): Promise<Verdict[]> {
  const store = openUploads(settings);
  // The check of the operator says what is lost without them.
  if (!store) return [];
  const { SLESS_S3_BUCKET: bucket, SLESS_UPLOAD_DIR: folder } = settings;
  const place = bucket ? `the bucket ${bucket}` : `the folder ${folder}`;
  const prefix = `doctor-${crypto.randomUUID()}/`;
  try {
    await store.put(`${prefix}trial`, Uint8Array.of(0));
    await store.get(`${prefix}trial`).finally(() => store.deleteAll(prefix));
    return [ok(`An upload was written to ${place}, read, listed and deleted.`)];
  } catch (error) {
    return [failure(`A trial of ${place} failed. ${messageOf(error)}`, `Mend that. ${FROM_THE_POD}`)];
  }
}
