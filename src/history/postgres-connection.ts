import { unescape as percentDecoded } from "node:querystring";
import { SQL } from "bun";
import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";

/** The class of SQLSTATE with which pg_hba.conf refuses a connection. */
const NOT_AUTHORISED = "28000";

/** Opens a pool of up to this many connections. */
export type Connect = (max: number) => SQL;

export function parsePostgresUrl(location: string): URL {
  const url = URL.parse(location);
  if (url && /^postgres(ql)?:$/.test(url.protocol) && !`${url.pathname}${url.hash}`.includes("@")) return url;
  throw new Problem(
    "invalid",
    "The history database must be a file's path or a postgres:// URL, with its password percent-encoded.",
  );
}

/** Unless told otherwise it prefers TLS, as libpq does: it goes without if the server offers none, or refuses it. */
export async function connectorFor(url: URL): Promise<Connect> {
  if (sslModeOf(url) !== "prefer") return connector(url);
  const preferring = connector(withSslMode(url, "prefer"));
  try {
    await tryOut(preferring);
    return preferring;
  } catch (error) {
    if (!isAboutTls(error)) throw error;
    const plain = connector(withSslMode(url, "disable"));
    await tryOut(plain).catch(() => Promise.reject(error));
    return plain;
  }
}

/** Bun also takes `ssl` and `tls`, which may be true or false. */
export function sslModeOf({ searchParams }: URL): string {
  const given = searchParams.get("sslmode") ?? searchParams.get("ssl") ?? searchParams.get("tls");
  return given ?? (process.env.PGSSLMODE || "prefer");
}

export function withSslMode(url: URL, mode: string): URL {
  const changed = new URL(url);
  // URLSearchParams would spell the other parameters anew.
  const others = url.search.split(/[?&]/).filter((pair) => pair && !/^(sslmode|ssl|tls)=/.test(pair));
  changed.search = [...others, `sslmode=${mode}`].join("&");
  return changed;
}

export function connector(url: URL): Connect {
  // A pooler in transaction mode gives each transaction another session, which lacks any prepared statement.
  return (max) => new SQL(url.href, { max, connectionTimeout: 10, prepare: false });
}

export async function tryOut(connect: Connect): Promise<void> {
  await using sql = connect(1);
  await sql`SELECT 1`;
}

function isAboutTls(error: unknown): boolean {
  return Object(error).errno === NOT_AUTHORISED || /TLS|SSL/.test(systemCodeOf(error) ?? "");
}

/** The error is not kept as a cause, since it may hold the URL. */
export function cannotOpen(url: URL, error: unknown): Problem {
  const reason = [
    url.password,
    percentDecoded(url.password),
    url.searchParams.get("password"),
  ].reduce<string>((rest, secret) => (secret ? rest.replaceAll(secret, "***") : rest), messageOf(error));
  return new Problem(
    "unavailable",
    `Cannot open the history database at ${url.host}${url.pathname}: ${reason}`,
  );
}
