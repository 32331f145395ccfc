import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { newSigningKey } from "#auth/local-tokens.ts";
import { replaceFile } from "#support/durable-file.ts";
import { parseJson } from "#support/json.ts";
import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";

const FORMAT = 1;
/** An installation that has so far been served on loopback only. */
const NEW = { network: "undecided" };

/** The format while a restore is under way. Earlier releases refuse it too, as any that they do not know. */
export const RESTORING = "restoring";

/** The subject of the tenant that an installation starts with. */
export const FIRST_TENANT = "local";

/** The folders that the server empties or prunes, which must therefore be its own. */
const OWNED_FOLDERS = ["run", "archives", "providers"];

export function cacheDirectory(): string {
  return resolve(
    process.env.SLESS_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sless"),
  );
}

/** Everything that a single-machine installation keeps. docs/administration/single-machine.md lists what is in it. */
export class DataDirectory {
  readonly path: string;
  #lock?: Database;

  constructor(given: string | undefined) {
    const usual = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "sless");
    this.path = resolve((given || process.env.SLESS_DATA_DIR || usual).replace(/^~(?=$|\/)/, homedir));
  }

  file(name: string): string {
    return join(this.path, name);
  }

  /** Makes the directory if it is new, and holds it for this process alone. */
  claim(): void {
    this.lock(() => this.checkFormat());
    if (!existsSync(this.file("installation.json"))) this.#describe(NEW);
    if (!existsSync(this.file("signing-key"))) replaceFile(this.file("signing-key"), newSigningKey());
  }

  /** As `claim`, but it makes no installation. `check` runs before anything is written in the directory. */
  lock(check?: () => void): void {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      check?.();
      // SQLite's lock is the kernel's, so it ends with the process however that ends.
      this.#lock = new Database(this.file("lock"), { create: true });
      this.#lock.run("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    } catch (error) {
      throw systemCodeOf(error) === "SQLITE_BUSY" ? this.#inUse() : this.#unusable(messageOf(error));
    }
  }

  /**
   * The network of all tenants but the first, unless a setting names one. A directory that an earlier release made
   * has no such record, and keeps the machine's.
   */
  defaultNetwork(isPublic: boolean): "host" | "private" {
    const { network } = existsSync(this.file("installation.json")) ? this.#read("installation.json") : NEW;
    return network === "private" || (network === NEW.network && isPublic) ? "private" : "host";
  }

  /** Notes that others can reach the installation, which makes a new one's default private for good. */
  notePublic(): void {
    if (this.#read("installation.json").network === NEW.network) this.#describe({ network: "private" });
  }

  /** Whether another process holds it. */
  isInUse(): boolean {
    try {
      using lock = new Database(this.file("lock"), { readonly: true });
      lock.run("PRAGMA schema_version");
      return false;
    } catch (error) {
      return systemCodeOf(error) === "SQLITE_BUSY";
    }
  }

  /** Notes where the holder listens, and which settings keep its data elsewhere, for other commands to read. */
  announce(url: string, outsideStores: string[]): void {
    replaceFile(this.file("server.json"), `${JSON.stringify({ pid: process.pid, url, outsideStores })}\n`);
  }

  /** Release 0.1.20 announced none. */
  announcedOutsideStores(): string[] | undefined {
    const { outsideStores } = this.#read("server.json");
    return Array.isArray(outsideStores) ? outsideStores : undefined;
  }

  announcedUrl(): string | undefined {
    const { url } = this.#read("server.json");
    return typeof url === "string" ? url : undefined;
  }

  release(): void {
    this.#lock?.close();
  }

  signingKey(): Uint8Array {
    if (!existsSync(this.file("signing-key"))) {
      throw new Problem(
        "not_found",
        `${this.path} holds no installation. Run \`sless up\` first, or name another with --data-dir.`,
      );
    }
    const key = readFileSync(this.file("signing-key"));
    if (key.length < 32)
      throw this.#unusable("its signing-key is damaged. Remove it to get a new one, which ends all tokens.");
    return key;
  }

  /** Fails unless the directory, which must exist, is fit to be claimed. */
  checkFormat(): void {
    if (existsSync(this.file("installation.json"))) {
      const { format } = this.#read("installation.json");
      if (format === RESTORING)
        throw new Error(
          "a restore into it has not finished. If that was cut off, run `sless restore` again.",
        );
      if (format !== FORMAT)
        throw new Error(`it has format ${format}, and this release reads ${FORMAT}. Upgrade sless.`);
      return;
    }
    const inTheWay = readdirSync(this.path).find((name) => [...OWNED_FOLDERS, "env"].includes(name));
    if (inTheWay)
      throw new Error(`it is not an installation, yet has "${inTheWay}", which would be overwritten.`);
  }

  #describe(fields: object): void {
    const description = { format: FORMAT, ...this.#read("installation.json"), ...fields };
    replaceFile(this.file("installation.json"), `${JSON.stringify(description)}\n`);
  }

  #read(name: string): Record<string, unknown> {
    return Object(existsSync(this.file(name)) ? parseJson(readFileSync(this.file(name), "utf8")) : undefined);
  }

  #inUse(): Problem {
    const { pid, url } = this.#read("server.json");
    const holder = pid ? ` (process ${pid}, at ${url})` : "";
    return new Problem(
      "conflict",
      `Another \`sless up\` is using ${this.path}${holder}. Stop it, or choose another --data-dir.`,
    );
  }

  #unusable(cause: string): Problem {
    return new Problem("unavailable", `Cannot use ${this.path} as the data directory: ${cause}`);
  }
}
