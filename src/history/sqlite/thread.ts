import type { Order, Outcome } from "./protocol.ts";
import { workerSource } from "./worker.macro.ts" with { type: "macro" };

const WORKER_URL = URL.createObjectURL(new Blob([workerSource()], { type: "text/javascript" }));

/** SQLite blocks the thread that it runs on, so it gets its own: no call waits for the history's disk. */
export class Thread {
  readonly #worker = new Worker(WORKER_URL);
  readonly #waiting: ((outcome: Outcome) => void)[] = [];
  #ending?: Outcome;

  constructor() {
    this.#worker.addEventListener("message", ({ data }) => {
      this.#waiting.shift()?.(data);
      if (this.#waiting.length === 0) this.#worker.unref();
    });
    this.#worker.addEventListener("error", ({ message }) => this.end(message));
    this.#worker.addEventListener("close", () => this.end("The database's thread has ended."));
  }

  async ask<Row>(order: Order): Promise<Row[]> {
    const outcome = this.#ending ?? (await this.#send(order));
    if ("failure" in outcome) throw new Error(outcome.failure);
    return outcome.rows as Row[];
  }

  /** Whatever is asked from now on, or still waits, fails with this reason. */
  end(failure: string): void {
    this.#ending ??= { failure };
    for (const answer of this.#waiting.splice(0)) answer(this.#ending);
    this.#worker.terminate();
  }

  #send(order: Order): Promise<Outcome> {
    this.#worker.postMessage(order);
    this.#worker.ref();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }
}
