import type { Counts, Settlement } from "#queue/broker.ts";
import { type Message, retryDelaySec } from "#queue/message.ts";
import { once } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { diskFull, messageOf, Problem, systemCodeOf } from "#support/problem.ts";
import { GroupCommit } from "#support/sqlite-thread/group-commit.ts";
import { SqliteThread, type Value, type WorkerRequest } from "#support/sqlite-thread/thread.ts";

/** Never edit a released one: append another. */
export const MIGRATIONS = [
  `
  -- A number is never used again, so that a late acknowledgement cannot delete another message.
  CREATE TABLE messages (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    queue TEXT NOT NULL,
    is_dead INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    failure TEXT,
    id TEXT NOT NULL,
    head TEXT NOT NULL,
    body BLOB NOT NULL
  );
  CREATE INDEX messages_in_order ON messages (queue, is_dead, due_at, failures);
  `,
];

interface Row {
  number: number;
  due_at: number;
  failures: number;
  failure: string | null;
  id: string;
  head: string;
  body: Uint8Array;
}

export interface StoredMessage {
  number: number;
  /** When it may be delivered, in milliseconds since the epoch. */
  dueAt: number;
  message: Message;
}

/** The file of the embedded broker. It is opened when it is first used, and closed when the signal aborts. */
export class MessageTable {
  readonly #thread = once(() => this.#open());
  readonly #commits = new GroupCommit((statements) => this.#call({ type: "commit", statements }));
  #lastWarning?: string;

  constructor(private readonly options: Background & { path: string }) {}

  async add(queue: string, { id, body, contentType, trace, metadata }: Message): Promise<void> {
    await this.#commits.write(
      "INSERT INTO messages (queue, is_dead, due_at, failures, id, head, body) VALUES ($1, 0, $2, 0, $3, $4, $5)",
      ...[queue, Date.now(), id, JSON.stringify({ contentType, trace, metadata })],
      // A view would take the whole of its buffer to the thread.
      new Uint8Array(body),
    );
  }

  /** The first messages of a queue, or of its dead letters, whether or not they are due. */
  async first(
    queue: string,
    part: "live" | "dead",
    most: number,
    except: Iterable<number> = [],
  ): Promise<StoredMessage[]> {
    const rows = await this.#query<Row>(
      `SELECT number, due_at, failures, failure, id, head, body FROM messages
       WHERE queue = $1 AND is_dead = $2 AND number NOT IN (SELECT value FROM json_each($3))
       ORDER BY due_at, failures, number LIMIT $4`,
      ...[queue, Number(part === "dead"), JSON.stringify([...except]), most],
    );
    return rows.map(storedMessageIn);
  }

  async findDead(queue: string, id: string): Promise<Message | undefined> {
    const sql = "SELECT * FROM messages WHERE queue = $1 AND is_dead = 1 AND id = $2";
    const [row] = await this.#query<Row>(sql, queue, id);
    return row && storedMessageIn(row).message;
  }

  async count(queue: string, except: Iterable<number>): Promise<Counts> {
    const [counts] = await this.#query<Counts>(
      `SELECT COUNT(*) FILTER (WHERE NOT is_dead AND (failures = 0 OR due_at <= $2)) AS waiting,
         COUNT(*) FILTER (WHERE NOT is_dead AND failures > 0 AND due_at > $2) AS retrying,
         COUNT(*) FILTER (WHERE is_dead) AS dead
       FROM messages WHERE queue = $1 AND (is_dead OR number NOT IN (SELECT value FROM json_each($3)))`,
      ...[queue, Date.now(), JSON.stringify([...except])],
    );
    return counts as Counts;
  }

  /** In all queues. */
  async total(): Promise<number> {
    return (await this.#query<{ total: number }>("SELECT COUNT(*) AS total FROM messages"))[0]?.total ?? 0;
  }

  async settle(number: number, settlement: Exclude<Settlement, "released">): Promise<void> {
    if (settlement === "done")
      return void (await this.#commits.write("DELETE FROM messages WHERE number = $1", number));
    const { part, message } = settlement;
    const dueAt = Date.now() + (part === "dead" ? 0 : retryDelaySec(message) * 1000);
    await this.#commits.write(
      "UPDATE messages SET is_dead = $2, due_at = $3, failures = $4, failure = $5 WHERE number = $1",
      ...[number, Number(part === "dead"), dueAt, message.failures, JSON.stringify(message.failure)],
    );
  }

  async redriveDead(queue: string, only?: string): Promise<string[]> {
    const rows = await this.#commits.write<{ id: string }>(
      `UPDATE messages SET is_dead = 0, due_at = $2, failures = 0, failure = NULL
       WHERE queue = $1 AND is_dead = 1 AND ($3 IS NULL OR id = $3) RETURNING id`,
      ...[queue, Date.now(), only ?? null],
    );
    return rows.map(({ id }) => id);
  }

  /** Resolves to how many were deleted. */
  async delete(queue: string, part: "dead" | "all", only?: string): Promise<number> {
    const sql =
      "DELETE FROM messages WHERE queue = $1 AND is_dead >= $2 AND ($3 IS NULL OR id = $3) RETURNING number";
    return (await this.#commits.write(sql, queue, Number(part === "dead"), only ?? null)).length;
  }

  #query<T>(sql: string, ...values: Value[]): Promise<T[]> {
    return this.#call({ type: "query", sql, values });
  }

  async #call<T>(request: WorkerRequest): Promise<T[]> {
    try {
      return await (await this.#thread()).call<T>(request);
    } catch (error) {
      const { signal, log } = this.options;
      const cause = messageOf(error);
      if (cause !== this.#lastWarning && !signal.aborted)
        log.error({ cause }, "The queues' file cannot be used");
      this.#lastWarning = cause;
      throw systemCodeOf(error) === "SQLITE_FULL"
        ? diskFull(error)
        : new Problem("unavailable", coded("queues_unusable"));
    }
  }

  async #open(): Promise<SqliteThread> {
    const { path, signal } = this.options;
    signal.throwIfAborted();
    const thread = new SqliteThread();
    const end = (): void => thread.end("The queues are closed.");
    await thread
      .call({ type: "open", path, migrations: MIGRATIONS, pragmas: ["temp_store = MEMORY"] })
      .catch((error) => {
        end();
        throw error;
      });
    signal.addEventListener("abort", () => thread.call({ type: "close" }).then(end, end));
    return thread;
  }
}

function storedMessageIn({ number, due_at, failures, failure, id, head, body }: Row): StoredMessage {
  return {
    number,
    // A new message is due even if the clock has been set back.
    dueAt: failures > 0 ? due_at : 0,
    message: { ...JSON.parse(head), id, body, failures, failure: failure ? JSON.parse(failure) : undefined },
  };
}
