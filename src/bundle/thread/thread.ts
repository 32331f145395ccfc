import { FairSlots } from "#support/fair-slots.ts";
import { Problem } from "#support/problem.ts";
import type { TaskFailure, TaskRequest, TaskResponse } from "./serve.ts";
import type { TaskRunner } from "./task.ts";
import { amountIn, packed, unpacked } from "./transfer.ts";

const IDLE_MS = 30_000;
/** Each may hold hundreds of megabytes. */
const TASKS_AT_ONCE = 6;

/** Runs tasks in a worker thread. That starts with the first task, and ends when idle to give its memory back. */
export class CodeThread implements TaskRunner {
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #slots = new FairSlots(TASKS_AT_ONCE);
  #worker?: Worker;
  #idleTimer?: Timer;
  #lastId = 0;

  /** `locate` gives the path or URL of a module that calls `serveTasks`. */
  constructor(
    private readonly locate: () => Promise<string>,
    private readonly idleMs = IDLE_MS,
  ) {}

  /** Tasks of one kind and size share the slots as a tenant would, so that a flood of them leaves room for the rest. */
  run(name: string, args: unknown[]): Promise<unknown> {
    const magnitude = Math.floor(Math.log10(amountIn(args).bytes + 1));
    return this.#slots.run(`${name} ${magnitude}`, () => this.#send(name, args));
  }

  async #send(name: string, args: unknown[]): Promise<unknown> {
    const request: TaskRequest = { id: ++this.#lastId, name, args: await packed(args) };
    const module = await this.locate();
    this.#worker ??= this.#start(module);
    this.#worker.postMessage(request);
    this.#worker.ref();
    clearTimeout(this.#idleTimer);
    const answer = Promise.withResolvers<unknown>();
    this.#waiting.set(request.id, answer);
    return unpacked(await answer.promise);
  }

  #start(module: string): Worker {
    const worker = new Worker(module);
    worker.addEventListener("message", ({ data }) => this.#settle(worker, data));
    worker.addEventListener("error", ({ message }) => this.#end(worker, message));
    worker.addEventListener("close", () => this.#end(worker, "it has ended"));
    return worker;
  }

  #settle(worker: Worker, response: TaskResponse): void {
    const answer = this.#waiting.get(response.id);
    if (!answer) return;
    this.#waiting.delete(response.id);
    if ("failure" in response) answer.reject(errorOf(response.failure));
    else answer.resolve(response.result);
    if (this.#waiting.size > 0) return;
    worker.unref();
    this.#idleTimer = setTimeout(() => this.#end(worker, "it was idle"), this.idleMs).unref();
  }

  /** The next task starts another. */
  #end(worker: Worker, cause: string): void {
    if (worker !== this.#worker) return;
    this.#worker = undefined;
    worker.terminate();
    for (const { reject } of this.#waiting.values()) reject(new Error(`The code thread failed: ${cause}`));
    this.#waiting.clear();
  }
}

function errorOf({ message, problem, systemCode, stack }: TaskFailure): Error {
  if (problem) return new Problem(problem, message);
  return Object.assign(new Error(message), stack && { stack }, systemCode && { code: systemCode });
}
