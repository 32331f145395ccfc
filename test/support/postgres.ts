import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $, SQL } from "bun";
import { shellWord } from "#support/quoting.ts";
import type { Certificate } from "./certificates.ts";
import { asOwner, Daemon } from "./daemon.ts";
import { freePorts } from "./ports.ts";
import type { Tool } from "./tools.ts";

/** Debian keeps the server's own programs off PATH, so its wrapper stands for them. */
export const postgresTools: Tool[] = ["pg_ctlcluster"];

const VERSIONS = "/usr/lib/postgresql";

function command(program: string) {
  const newest = Math.max(...readdirSync(VERSIONS).map(Number));
  return [...asOwner, join(VERSIONS, String(newest), "bin", program)];
}

interface PostgresOptions {
  /** With one it offers TLS. */
  certificate?: Certificate;
  /** The lines of pg_hba.conf. */
  access?: string[];
}

/** A real PostgreSQL on loopback, which asks for a password. */
export class Postgres {
  readonly password = "p@ss/w0rd";
  readonly port = freePorts(1)[0];
  // Not a scratch directory, which only the tests' own user may enter.
  readonly #home = mkdtempSync(join(tmpdir(), "sless-postgres-"));
  readonly #data = join(this.#home, "data");
  #daemon?: Daemon;
  #databases = 0;

  private constructor(private readonly options: PostgresOptions) {}

  static async start(options: PostgresOptions = {}) {
    const postgres = new Postgres(options);
    await postgres.#initialise();
    await postgres.resume();
    return postgres;
  }

  url(database: string, password = this.password) {
    return `postgres://sless:${encodeURIComponent(password)}@127.0.0.1:${this.port}/${database}`;
  }

  /** The URL of a new, empty database. */
  async createDatabase() {
    const name = `test${++this.#databases}`;
    await using sql = new SQL(this.url("postgres"), { max: 1 });
    await sql`CREATE DATABASE ${sql(name)}`;
    return this.url(name);
  }

  async resume() {
    this.#daemon = new Daemon(join(this.#home, "postgres"), {
      port: this.port,
      listen_addresses: "127.0.0.1",
      unix_socket_directories: "",
      shared_buffers: "32MB",
      fsync: "off",
      ...(this.options.certificate && { ssl: "on", ssl_cert_file: "../tls.crt", ssl_key_file: "../tls.key" }),
      ...(this.options.access && { hba_file: join(this.#home, "access") }),
    });
    await this.#daemon.until(async () => {
      await $`${command("pg_isready")} -h 127.0.0.1 -p ${this.port} -U sless`.cwd(this.#home).quiet();
      return true;
    });
  }

  /** Shuts down, cutting every connection. The data stays for `resume`. */
  async halt() {
    if (!this.#daemon) return;
    await $`${command("pg_ctl")} stop -D ${this.#data} -m fast`.cwd(this.#home).quiet();
    await this.#daemon.stop();
    this.#daemon = undefined;
  }

  async stop() {
    await this.halt();
    rmSync(this.#home, { recursive: true, force: true });
  }

  async #initialise() {
    const server = [...command("postgres"), "-D", this.#data].map(shellWord).join(" ");
    writeFileSync(join(this.#home, "postgres"), `#!/bin/sh\ncd /\nexec ${server} "$@"\n`, { mode: 0o755 });
    writeFileSync(join(this.#home, "password"), this.password);
    const { certificate, access = [] } = this.options;
    writeFileSync(join(this.#home, "access"), access.join("\n"));
    writeFileSync(join(this.#home, "tls.crt"), certificate?.cert ?? "");
    writeFileSync(join(this.#home, "tls.key"), certificate?.key ?? "", { mode: 0o600 });
    if (asOwner.length > 0) await $`chown -R 65534:65534 ${this.#home}`;
    const flags = "-U sless -A scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync".split(" ");
    await $`${command("initdb")} -D ${this.#data} ${flags}`.cwd(this.#home).quiet();
  }
}
