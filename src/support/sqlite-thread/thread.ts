import { workerSource } from "./worker.macro.ts" with { type: "macro" };

export type Value = string | number | Uint8Array | null;

/** Its parameters are `$1`, `$2` and so on. */
export interface Statement {
  sql: string;
  values: Value[];
}

/** A request to the database thread. Each one returns rows. */
export type WorkerRequest =
  | { type: "open"; path: string; migrations: string[]; pragmas: string[] }
  | ({ type: "query" } & Statement)
  /** One transaction, which is on disk when it ends, whatever the pragmas say. It returns the rows of each statement. */
  | { type: "commit"; statements: Statement[] }
  /** The values of all rows are in one list, which crosses between threads much faster than objects do. */
  | { type: "insert"; table: string; columns: string[]; values: Value[]; clauses: string }
  | { type: "rollBack" }
  | { type: "close" };

/** The thread sends one response for each request, in order. */
export type WorkerResponse = { rows: unknown[] } | { failure: string; code?: string };

const WORKER_URL = URL.createObjectURL(new Blob([workerSource()], { type: "text/javascript" }));

/** Runs SQLite in a worker thread, because it blocks, and function calls must not wait for the disk. */
export class SqliteThread {
  readonly #worker = new Worker(WORKER_URL);
  readonly #waiting: ((response: WorkerResponse) => void)[] = [];
  #ending?: WorkerResponse;

  constructor() {
    this.#worker.addEventListener("message", ({ data }) => {
      this.#waiting.shift()?.(data);
      if (this.#waiting.length === 0) this.#worker.unref();
    });
    this.#worker.addEventListener("error", ({ message }) => this.end(message));
    this.#worker.addEventListener("close", () => this.end("The database's thread has ended."));
  }

  async call<Row>(request: WorkerRequest): Promise<Row[]> {
    const response = this.#ending ?? (await this.#send(request));
    if ("failure" in response) throw Object.assign(new Error(response.failure), { code: response.code });
    return response.rows as Row[];
  }

  /** Fails all pending and future requests with this reason. */
  end(failure: string): void {
    this.#ending ??= { failure };
    for (const answer of this.#waiting.splice(0)) answer(this.#ending);
    this.#worker.terminate();
  }

  #send(request: WorkerRequest): Promise<WorkerResponse> {
    this.#worker.postMessage(request);
    this.#worker.ref();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }
}
