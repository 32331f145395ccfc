import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { AsyncRecords } from "./async-records.ts";
import { readInvocations } from "./call-reader.ts";
import { readCounters } from "./counters.ts";
import type { Database } from "./database.ts";
import { auditEntry, callEntry, logEntry } from "./entry.ts";
import { JobRuns } from "./job-runs.ts";
import { Indexer } from "./logs/indexer.ts";
import { LogReader } from "./logs/reader.ts";
import { openPostgres } from "./postgres.ts";
import { Pruner, type Retention } from "./pruner.ts";
import { readActivity, readAudit, readLastCall, readUsage, readVersionCounts } from "./reader.ts";
import type {
  AuditEvent,
  AuditPage,
  AuditQuery,
  Counters,
  FunctionName,
  Invocation,
  InvocationPage,
  InvocationQuery,
  LogLine,
  LogPage,
  LogQuery,
  Span,
  Step,
  Usage,
  UsageQuery,
  VersionCounts,
} from "./records.ts";
import { openSqlite } from "./sqlite/database.ts";
import { WriteBuffer } from "./write-buffer.ts";
import { Writer } from "./writer.ts";

export type {
  AuditEvent,
  Counters,
  Invocation,
  InvocationPage,
  LogLine,
  LogPage,
  Span,
  Step,
  Usage,
  VersionCounts,
} from "./records.ts";

export interface HistoryOptions extends Retention {
  log: Log;
}

const WRITE_EVERY_MS = 200;
const AUDIT_WAIT_MS = 1000;
const FLOOD_BYTES = 4 << 20;

/** Invocations, logs, usage and the audit trail. Writing only buffers, so calls never wait for the database or fail with it. */
export class History {
  readonly asyncCalls: AsyncRecords;
  readonly jobRuns: JobRuns;
  readonly #buffer = new WriteBuffer();
  readonly #closing = new AbortController();
  readonly #writer: Writer;
  readonly #pruner: Pruner;
  readonly #indexer: Indexer;
  readonly #logs: LogReader;
  #timer?: Timer;
  #failing = false;
  #loggedSincePrune = 0;

  private constructor(
    private readonly database: Database,
    private readonly options: HistoryOptions,
  ) {
    this.#writer = new Writer(database, this.#buffer);
    this.#pruner = new Pruner(database, options);
    this.asyncCalls = new AsyncRecords(
      database,
      (work) => this.#orUnavailable(work),
      (bytes) => {
        this.#loggedSincePrune += bytes;
      },
    );
    this.jobRuns = new JobRuns(database, (work) => this.#orUnavailable(work));
    this.#indexer = new Indexer(database);
    this.#logs = new LogReader(database, this.#indexer);
    this.#writeSoon();
  }

  /** The location is a file's path, or a `postgres://` URL. */
  static async open(location: string, options: HistoryOptions): Promise<History> {
    const isUrl = /:\/\/|^postgres(ql)?:/.test(location);
    return new History(await (isUrl ? openPostgres : openSqlite)(location), options);
  }

  record(invocation: Invocation): void {
    this.#buffer.addCall(callEntry(invocation));
  }

  recordStart(fn: FunctionName, version: number): void {
    this.#buffer.countStart(fn, version);
  }

  /** Resolves once the event is stored. If the database is away or slow, it resolves with the event in the buffer. */
  async audit(event: Omit<AuditEvent, "time">): Promise<void> {
    this.#buffer.add(auditEntry({ ...event, time: Date.now() }));
    await Promise.race([this.flush().catch(() => {}), sleep(AUDIT_WAIT_MS, undefined, { ref: false })]);
  }

  append(line: LogLine): void {
    const entry = logEntry(line);
    this.#loggedSincePrune += entry.weight;
    this.#indexer.noteLine(entry.namespace, entry.function, entry.detail.line.length);
    this.#buffer.add(entry);
  }

  /** Fails with `unavailable` while the database is down. Unwritten entries stay in the buffer. */
  async flush(): Promise<void> {
    try {
      await this.#writer.flush();
    } catch (error) {
      if (!this.#failing) this.options.log.error({ reason: messageOf(error) }, "History cannot be written");
      this.#failing = true;
      throw unavailable(error);
    }
    if (this.#failing) this.options.log.info({}, "History is being written again");
    this.#failing = false;
  }

  /** Fails if the database does not answer, or does not take what is buffered. */
  check(): Promise<void> {
    return this.#afterFlush(async () => void (await this.database.query("SELECT 1")));
  }

  /** Newest first. */
  invocations(fn: FunctionName, page: InvocationQuery): Promise<InvocationPage> {
    return this.#afterFlush(() => readInvocations(this.database, fn, page));
  }

  /** Oldest first, and the latest lines unless a cursor is given. */
  logs(fn: FunctionName, page: LogQuery): Promise<LogPage> {
    return this.#afterFlush(() => this.#logs.read(fn, page));
  }

  /** Does at once what the background does a little at a time: it makes the lines so far quick to search. */
  indexLogs(): Promise<void> {
    return this.#afterFlush(async () => {
      while (this.#indexer.hasWork) await this.#indexer.takeTurn();
    });
  }

  /** By function and version, for as long as the function exists. */
  counters(namespace: string): Promise<Counters[]> {
    return this.#afterFlush(() => readCounters(this.database, namespace));
  }

  /** Returns the activity of one version, of one function, or of every function in the namespace. */
  activity(of: { namespace: string; name?: string; version?: number }, span: Span): Promise<Step[]> {
    return this.#afterFlush(() => readActivity(this.database, of, span));
  }

  /** By version, for as long as the history is kept. */
  versionCounts(fn: FunctionName): Promise<Map<number, VersionCounts>> {
    return this.#afterFlush(() => readVersionCounts(this.database, fn));
  }

  /** Newest first. */
  auditTrail(namespace: string, page: AuditQuery): Promise<AuditPage> {
    return this.#afterFlush(() => readAudit(this.database, namespace, page));
  }

  usage(query: UsageQuery): Promise<Usage[]> {
    return this.#afterFlush(() => readUsage(this.database, query));
  }

  /** This is read from the usage table, so `prune` and `forget` do not affect it. */
  lastCallAt(namespace: string): Promise<number | undefined> {
    return this.#afterFlush(() => readLastCall(this.database, namespace));
  }

  /** Removes the invocations and logs of one function, or those of a tenant with its audit trail. Usage stays, as it is billed. */
  forget(namespace: string, name?: string): Promise<void> {
    return this.#afterFlush(async () => {
      await this.#pruner.forget(namespace, name);
      await this.asyncCalls.forget(namespace, name);
      if (name === undefined) await this.jobRuns.forget({ namespace });
    });
  }

  /** Sets its counts to zero. */
  forgetVersion(fn: FunctionName, version: number): Promise<void> {
    return this.#afterFlush(() => this.#pruner.forgetVersion(fn, version));
  }

  /** Removes what is too old, and each tenant's oldest down to its size cap. Usage is never pruned. */
  async prune(): Promise<void> {
    this.#loggedSincePrune = 0;
    // Writes fail on a full disk, which is when pruning matters most.
    await this.flush().catch(() => {});
    await this.#orUnavailable(() => this.#pruner.prune(this.#closing.signal));
    await this.#orUnavailable(() => this.asyncCalls.prune(this.options));
    await this.jobRuns.prune(this.options);
  }

  /** Flushes the buffer if it can, and closes the database. */
  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    clearTimeout(this.#timer);
    await this.flush().catch(() => this.options.log.error({}, "Unwritten history and usage were lost"));
    await this.database.close();
  }

  #writeSoon(): void {
    this.#timer = setTimeout(async () => {
      // A flood of logs or results could fill the disk before the reapers' next pass.
      const isFlooded = this.#loggedSincePrune > Math.max(this.options.maxBytesPerTenant, FLOOD_BYTES);
      await (isFlooded ? this.prune() : this.flush()).catch(() => {});
      if (!this.#failing && !this.#closing.signal.aborted)
        await this.#orUnavailable(() => this.#indexer.takeTurn()).catch(() => {});
      if (!this.#closing.signal.aborted) this.#writeSoon();
    }, WRITE_EVERY_MS).unref();
  }

  async #afterFlush<T>(work: () => Promise<T>): Promise<T> {
    await this.flush();
    return this.#orUnavailable(work);
  }

  async #orUnavailable<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (isProblem(error)) throw error;
      this.options.log.warn({ reason: messageOf(error) }, "A query of the history failed");
      throw unavailable(error);
    }
  }
}

function unavailable(cause: unknown): Problem {
  return new Problem("unavailable", coded("history_unavailable"), { cause });
}
