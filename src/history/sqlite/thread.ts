import type { Order, Outcome } from "./protocol.ts";
import { workerSource } from "./worker.macro.ts" with { type: "macro" };

const WORKER_URL = URL.createObjectURL(new Blob([workerSource()], { type: "text/javascript" }));

/** Runs SQLite in a worker thread, because it blocks, and function calls must not wait for the disk. */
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

  /** Fails all pending and future requests with this reason. */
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
