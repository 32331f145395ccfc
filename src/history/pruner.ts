import type { Database, Integer, Transaction, Value } from "./database.ts";
import { storedName } from "./entry.ts";
import { DAY_MS, type FunctionName, MINUTE_MS } from "./records.ts";

export interface Retention {
  retentionDays: number;
  maxBytesPerTenant: number;
  auditDays: number;
}

/** This is far longer than any process retries one batch. */
const WRITER_RETENTION_MS = 90 * DAY_MS;

const CHARTS = ["history_activity", "history_versions"];
const SUMMARIES = [...CHARTS, "history_counters"];

/** Deletes entries in small transactions, so that writes and reads go on between them. Replicas may do so at once. */
export class Pruner {
  constructor(
    private readonly database: Database,
    private readonly retention: Retention,
  ) {}

  async prune(stop: AbortSignal): Promise<void> {
    const cutoff = Math.max(0, Math.floor(Date.now() - this.retention.retentionDays * DAY_MS));
    const tenants = await this.database.query<{ namespace: string }>(
      `SELECT namespace FROM history_tenants AS tenant WHERE bytes > $1
       OR (SELECT MIN(time) FROM history_entries WHERE namespace = tenant.namespace) < $2`,
      Math.min(Math.floor(this.retention.maxBytesPerTenant), Number.MAX_SAFE_INTEGER),
      cutoff,
    );
    await this.database.query(
      "DELETE FROM history_writers WHERE time < $1",
      Date.now() - WRITER_RETENTION_MS,
    );
    for (const table of CHARTS)
      await this.database.query(
        `DELETE FROM ${table} WHERE namespace IN (SELECT namespace FROM history_tenants) AND minute < $1`,
        Math.floor(cutoff / MINUTE_MS),
      );
    await this.database.query(
      "DELETE FROM history_audit WHERE time < $1",
      Math.max(0, Date.now() - this.retention.auditDays * DAY_MS),
    );
    // A tenant with more to delete goes to the back of the queue, so a busy one does not delay the others.
    for (let tenant = tenants.shift(); tenant && !stop.aborted; tenant = tenants.shift()) {
      if (await this.#trim(tenant.namespace, cutoff)) tenants.push(tenant);
    }
    if (stop.aborted) return;
    // A block that was made while its lines were being deleted has no line to go with.
    await this.database.query(
      "DELETE FROM history_log_blocks WHERE namespace IN (SELECT namespace FROM history_tenants) AND oldest < $1",
      cutoff,
    );
  }

  async forgetVersion({ namespace, name }: FunctionName, version: number): Promise<void> {
    await this.database.query(
      "DELETE FROM history_versions WHERE namespace = $1 AND function = $2 AND version = $3",
      ...[namespace, name].map(storedName),
      version,
    );
  }

  async forget(namespace: string, name?: string): Promise<void> {
    const tenant = storedName(namespace);
    const [owner, key] =
      name === undefined
        ? ["namespace = $1", [tenant]]
        : ["namespace = $1 AND function = $2", [tenant, storedName(name)]];
    const empty = (table: string): Promise<unknown> =>
      this.database.query(`DELETE FROM ${table} WHERE ${owner}`, ...key);
    for (const table of SUMMARIES) await empty(table);
    if (name === undefined) {
      await empty("history_audit");
      await this.#deleteAll(tenant, "");
    } else {
      await this.#deleteAll(tenant, "AND kind = 'call' AND function = $3", storedName(name));
      await this.#deleteAll(tenant, "AND kind = 'log' AND function = $3", storedName(name));
    }
    // Blocks go after their lines, or they could be made again.
    await empty("history_log_blocks");
  }

  #trim(namespace: string, cutoff: number): Promise<boolean> {
    return this.#deleteBatch(namespace, async (transaction, size) => {
      const oldest = await transaction.query<{ id: Integer; time: Integer; bytes: number }>(
        "SELECT id, time, bytes FROM history_entries WHERE namespace = $1 ORDER BY time, id LIMIT $2",
        namespace,
        this.database.batchSize,
      );
      let excess = size - this.retention.maxBytesPerTenant;
      const toDelete = oldest.filter(({ time, bytes }) => {
        const over = excess > 0;
        excess -= bytes;
        return over || Number(time) < cutoff;
      });
      const last = toDelete.at(-1);
      if (!last) return [];
      await transaction.query(
        "DELETE FROM history_entries WHERE namespace = $1 AND (time, id) <= ($2, $3)",
        namespace,
        Number(last.time),
        Number(last.id),
      );
      // A block holds a copy of its lines, so it goes with the first of them.
      await transaction.query(
        "DELETE FROM history_log_blocks WHERE namespace = $1 AND oldest <= $2",
        namespace,
        Number(last.time),
      );
      return toDelete;
    });
  }

  async #deleteAll(namespace: string, condition: string, ...values: Value[]): Promise<void> {
    const remove = (transaction: Transaction): Promise<{ bytes: number }[]> =>
      transaction.query(
        `DELETE FROM history_entries
         WHERE id IN (SELECT id FROM history_entries WHERE namespace = $1 ${condition} LIMIT $2) RETURNING bytes`,
        namespace,
        this.database.batchSize,
        ...values,
      );
    while (await this.#deleteBatch(namespace, remove));
  }

  /** Deletes under the tenant's lock, keeps its size right, and tells whether there may be more. */
  async #deleteBatch(
    namespace: string,
    remove: (transaction: Transaction, size: number) => Promise<{ bytes: number }[]>,
  ): Promise<boolean> {
    const shrink = "UPDATE history_tenants SET bytes = bytes - $2 WHERE namespace = $1 RETURNING bytes";
    const count = await this.database.transaction(async (transaction) => {
      const [tenant] = await transaction.query<{ bytes: Integer }>(shrink, namespace, 0);
      if (!tenant) return 0;
      const removed = await remove(transaction, Number(tenant.bytes));
      const freed = removed.reduce((sum, { bytes }) => sum + bytes, 0);
      await transaction.query(shrink, namespace, freed);
      return removed.length;
    });
    return count === this.database.batchSize;
  }
}
