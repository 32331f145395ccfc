// What `sless doctor` asks of a database. It migrates nothing.

import type { SQL } from "bun";
import {
  type Connect,
  cannotOpen,
  connector,
  connectorFor,
  parsePostgresUrl,
  sslModeOf,
  tryOut,
  withSslMode,
} from "./postgres-connection.ts";

export interface PostgresReport {
  address: string;
  version: string;
  /** Between this process and whatever answers at the address, which may be a pooler. */
  isEncrypted: boolean;
  /** In transaction mode. A pooler in session mode looks like PostgreSQL itself. */
  isPooled: boolean;
}

export async function inspectPostgres(location: string): Promise<PostgresReport> {
  const url = parsePostgresUrl(location);
  try {
    const connect = await connectorFor(url);
    await using sql = connect(1);
    const [{ server_version: version }] = await sql`SHOW server_version`;
    return {
      address: url.host,
      version: version.split(" ")[0],
      isEncrypted: await isEncrypted(url),
      isPooled: await isPooled(sql, connect),
    };
  } catch (error) {
    throw cannotOpen(url, error);
  }
}

/** PostgreSQL's own `pg_stat_ssl` would speak of a pooler's connection. */
async function isEncrypted(url: URL): Promise<boolean> {
  const mode = sslModeOf(url);
  if (!["allow", "prefer"].includes(mode)) return !["disable", "false"].includes(mode);
  return tryOut(connector(withSslMode(url, "require"))).then(
    () => true,
    () => false,
  );
}

/** Without a pooler, each client has a session of its own, and keeps it. */
async function isPooled(one: SQL, connect: Connect): Promise<boolean> {
  await using other = connect(1);
  const sessionOf = async (sql: SQL): Promise<number> => (await sql`SELECT pg_backend_pid() AS id`)[0].id;
  const [first, again] = [await sessionOf(one), await sessionOf(one)];
  const [others, othersAgain] = [await sessionOf(other), await sessionOf(other)];
  return first !== again || others !== othersAgain || first === others;
}
