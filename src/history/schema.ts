/**
 * The schema version is the number of migrations. Never edit a released one: append another. `serialKey` is the
 * dialect's primary key that only grows, and is never used again.
 */
export function migrations(serialKey: string): string[] {
  return [
    `
    CREATE TABLE history_entries (
      id ${serialKey},
      kind TEXT NOT NULL,
      namespace TEXT NOT NULL,
      function TEXT NOT NULL,
      time BIGINT NOT NULL,
      bytes INTEGER NOT NULL,
      dedupe_key TEXT,
      detail TEXT NOT NULL
    );
    CREATE INDEX history_by_age ON history_entries (namespace, time, id);
    CREATE INDEX history_calls ON history_entries (namespace, function, time, id) WHERE kind = 'call';
    CREATE INDEX history_logs ON history_entries (namespace, function, id) WHERE kind = 'log';
    CREATE UNIQUE INDEX history_once ON history_entries (namespace, function, dedupe_key)
      WHERE dedupe_key IS NOT NULL;

    -- The size of a tenant's entries. Whoever changes them locks this row first.
    CREATE TABLE history_tenants (namespace TEXT PRIMARY KEY, bytes BIGINT NOT NULL);

    CREATE TABLE history_usage (
      namespace TEXT NOT NULL,
      day INTEGER NOT NULL,
      function TEXT NOT NULL,
      calls BIGINT NOT NULL,
      errors BIGINT NOT NULL,
      mb_ms DOUBLE PRECISION NOT NULL,
      last_call_at BIGINT NOT NULL,
      PRIMARY KEY (namespace, day, function)
    );
    CREATE INDEX history_usage_by_day ON history_usage (day);

    -- For charts, which stay whole when a busy tenant's entries are pruned to its size cap.
    CREATE TABLE history_activity (
      namespace TEXT NOT NULL,
      minute INTEGER NOT NULL,
      function TEXT NOT NULL,
      calls BIGINT NOT NULL,
      errors BIGINT NOT NULL,
      total_ms DOUBLE PRECISION NOT NULL,
      longest_ms DOUBLE PRECISION NOT NULL,
      PRIMARY KEY (namespace, minute, function)
    );

    -- The last batch that each process wrote.
    CREATE TABLE history_writers (id TEXT PRIMARY KEY, batch BIGINT NOT NULL, time BIGINT NOT NULL);
    `,
    // This only adds tables, so that replicas of the earlier release go on writing during an upgrade.
    `
    CREATE TABLE history_versions (
      namespace TEXT NOT NULL,
      function TEXT NOT NULL,
      version INTEGER NOT NULL,
      minute INTEGER NOT NULL,
      started BIGINT NOT NULL,
      abandoned BIGINT NOT NULL,
      calls BIGINT NOT NULL,
      errors BIGINT NOT NULL,
      total_ms DOUBLE PRECISION NOT NULL,
      longest_ms DOUBLE PRECISION NOT NULL,
      PRIMARY KEY (namespace, function, version, minute)
    );

    -- Apart from the entries, so that no flood of calls or lines can push an event out.
    CREATE TABLE history_audit (
      id ${serialKey},
      namespace TEXT NOT NULL,
      target TEXT NOT NULL,
      time BIGINT NOT NULL,
      detail TEXT NOT NULL
    );
    CREATE INDEX history_audit_by_tenant ON history_audit (namespace, time, id);
    CREATE INDEX history_audit_by_age ON history_audit (time);
    `,
    // These too are only tables. Lines that an earlier release wrote are found without a block, and get one later.
    `
    CREATE TABLE history_async_calls (
      namespace TEXT NOT NULL,
      id TEXT NOT NULL,
      function TEXT NOT NULL,
      receipt TEXT NOT NULL,
      fingerprint TEXT NOT NULL,
      state TEXT NOT NULL,
      attempts INTEGER NOT NULL,
      accepted_at BIGINT NOT NULL,
      ended_at BIGINT,
      status INTEGER,
      error TEXT,
      result_bytes INTEGER NOT NULL,
      result TEXT,
      PRIMARY KEY (namespace, id)
    );
    CREATE INDEX history_async_calls_by_end ON history_async_calls (namespace, ended_at, result_bytes, id);

    CREATE TABLE history_log_blocks (
      namespace TEXT NOT NULL,
      function TEXT NOT NULL,
      after_id BIGINT NOT NULL,
      last_id BIGINT NOT NULL,
      oldest BIGINT NOT NULL,
      newest BIGINT NOT NULL,
      words TEXT,
      phrases TEXT,
      numbers TEXT,
      tags TEXT NOT NULL,
      text TEXT NOT NULL,
      PRIMARY KEY (namespace, function, after_id)
    );
    CREATE INDEX history_log_blocks_by_age ON history_log_blocks (namespace, oldest);

    CREATE TABLE history_counters (
      namespace TEXT NOT NULL,
      function TEXT NOT NULL,
      version INTEGER NOT NULL,
      calls BIGINT NOT NULL,
      errors BIGINT NOT NULL,
      abandoned BIGINT NOT NULL,
      cold_starts BIGINT NOT NULL,
      skipped BIGINT NOT NULL,
      mb_ms DOUBLE PRECISION NOT NULL,
      total_ms DOUBLE PRECISION NOT NULL,
      within_5 BIGINT NOT NULL,
      within_10 BIGINT NOT NULL,
      within_25 BIGINT NOT NULL,
      within_50 BIGINT NOT NULL,
      within_100 BIGINT NOT NULL,
      within_250 BIGINT NOT NULL,
      within_500 BIGINT NOT NULL,
      within_1000 BIGINT NOT NULL,
      within_2500 BIGINT NOT NULL,
      within_5000 BIGINT NOT NULL,
      within_10000 BIGINT NOT NULL,
      within_30000 BIGINT NOT NULL,
      within_60000 BIGINT NOT NULL,
      within_300000 BIGINT NOT NULL,
      slower BIGINT NOT NULL,
      last_call_at BIGINT NOT NULL,
      last_error_at BIGINT NOT NULL,
      last_scheduled_at BIGINT NOT NULL,
      last_scheduled_success_at BIGINT NOT NULL,
      PRIMARY KEY (namespace, function, version)
    );
    `,
    `
    CREATE INDEX history_async_calls_by_age ON history_async_calls (namespace, accepted_at, id, state, function);

    CREATE TABLE history_job_runs (
      namespace TEXT NOT NULL,
      job_uid TEXT NOT NULL,
      run_id BIGINT NOT NULL,
      time BIGINT NOT NULL,
      detail TEXT NOT NULL,
      PRIMARY KEY (namespace, job_uid, run_id)
    );
    `,
  ];
}
