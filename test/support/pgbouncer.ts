import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { asOwner, Daemon } from "./daemon.ts";
import { freePorts } from "./ports.ts";
import type { Postgres } from "./postgres.ts";

/** A real PgBouncer in transaction mode. Its few connections go round, so a client seldom gets the same one twice. */
export async function startPgBouncer(postgres: Postgres) {
  const [port] = freePorts(1);
  // Not a scratch directory, which only the tests' own user may enter.
  const home = mkdtempSync(join(tmpdir(), "sless-pgbouncer-"));
  chmodSync(home, 0o755);
  writeFileSync(join(home, "users"), `"sless" "${postgres.password}"\n`);
  writeFileSync(
    join(home, "pgbouncer.ini"),
    `[databases]
* = host=127.0.0.1 port=${postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${join(home, "users")}
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_idle_timeout = 2
`,
  );
  const [program, ...command] = [...asOwner, "pgbouncer", join(home, "pgbouncer.ini")];
  const daemon = new Daemon(program, {}, { command });
  await daemon.until(async () => daemon.log.includes("process up"));
  return {
    /** The URL of the same database, through the pooler. */
    before: (url: string) => url.replace(`:${postgres.port}/`, `:${port}/`),
    async stop() {
      await daemon.stop();
      rmSync(home, { recursive: true, force: true });
    },
  };
}
