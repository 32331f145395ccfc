import type { Database } from "./database.ts";
import type { Retention } from "./pruner.ts";
import { DAY_MS } from "./records.ts";

/** A job that is made again under its name has another uid, and so none of these runs. */
export interface JobKey {
  namespace: string;
  uid?: string;
}

export interface JobRun {
  runId: number;
  /** The function that it called, and the id of that call. */
  function: string;
  requestId?: string;
  startedAt?: string;
  endedAt?: string;
  /** Missing while it runs. The message is the result as JSON, or the cause of the failure. */
  outcome?: { succeeded: boolean; message: string };
}

export const KEPT_RUNS = 50;

/** The runs of jobs that have ended. A job's status has only its latest. */
export class JobRuns {
  constructor(
    private readonly database: Database,
    /** Turns the database's failures into problems. */
    private readonly guarded: <T>(work: () => Promise<T>) => Promise<T>,
  ) {}

  /** Does nothing if the run is on record. */
  add({ namespace, uid = "" }: JobKey, run: JobRun): Promise<void> {
    const ofJob = "FROM history_job_runs WHERE namespace = $1 AND job_uid = $2";
    return this.guarded(async () => {
      await this.database.write(
        `INSERT INTO history_job_runs (namespace, job_uid, run_id, time, detail) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING`,
        ...[namespace, uid, run.runId, Date.now(), JSON.stringify(run)],
      );
      await this.database.query(
        `DELETE ${ofJob} AND run_id NOT IN (SELECT run_id ${ofJob} ORDER BY run_id DESC LIMIT ${KEPT_RUNS})`,
        ...[namespace, uid],
      );
    });
  }

  /** Newest first. */
  async list({ namespace, uid = "" }: JobKey): Promise<JobRun[]> {
    const sql =
      "SELECT detail FROM history_job_runs WHERE namespace = $1 AND job_uid = $2 ORDER BY run_id DESC";
    const rows = await this.guarded(() => this.database.query<{ detail: string }>(sql, namespace, uid));
    return rows.map(({ detail }) => JSON.parse(detail));
  }

  /** Without a uid, those of all the tenant's jobs. */
  async forget({ namespace, uid }: JobKey): Promise<void> {
    const only = uid === undefined ? [] : [uid];
    const sql = `DELETE FROM history_job_runs WHERE namespace = $1 ${only.length > 0 ? "AND job_uid = $2" : ""}`;
    await this.guarded(() => this.database.query(sql, namespace, ...only));
  }

  async prune({ retentionDays }: Retention): Promise<void> {
    const cutoff = Math.max(0, Math.floor(Date.now() - retentionDays * DAY_MS));
    await this.guarded(() => this.database.query("DELETE FROM history_job_runs WHERE time < $1", cutoff));
  }
}
