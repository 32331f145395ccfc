// One call of the invoker's: its id, what it threw, and the work that it leaves after its answer.
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { THROWN_HEADER, WORKING_HEADER } from "#languages/adapter.ts";

const thrownHeader: typeof THROWN_HEADER = "x-sless-thrown";
const workingHeader: typeof WORKING_HEADER = "x-sless-working";
const LONGEST_ERROR = 500;
const USABLE_ID = /^[!-\\^-~]{1,200}$/;
/** The invoker asks for the outcome of work as soon as it has the answer. */
const OUTCOME_KEPT_MS = 60_000;

const CALL = Symbol("call");
/** The calls that have told of work after their answer, by their tokens. */
const working = new Map<string, Call>();
const allWork = new Set<Promise<unknown>>();
let begun = 0;

export class Call {
  /** How many calls had begun when this one ended. */
  #begunAtEnd?: number;
  #work?: Set<Promise<unknown>>;
  #thrown?: string;
  #thrownByWork?: string;
  #watchesHead = false;

  constructor(
    private readonly response: ServerResponse,
    private readonly requestId: unknown,
    /** Whether the invoker has proved itself, and so may be told what the caller must not be. */
    private readonly mayTell: boolean,
  ) {
    (response as { [CALL]?: Call })[CALL] = this;
    begun++;
    response.on("close", () => this.#noteEnd());
  }

  static of(response: unknown): Call | undefined {
    return Object(response)[CALL];
  }

  /**
   * What a call leaves running, such as a timer or a loop that takes jobs, may go on to work for later calls. So it
   * keeps the id only until another begins.
   */
  get id(): string | undefined {
    const isStale = (this.#begunAtEnd ?? begun) < begun && !this.#work?.size;
    return !isStale && typeof this.requestId === "string" && USABLE_ID.test(this.requestId)
      ? this.requestId
      : undefined;
  }

  /** Runs `last` just before the answer ends, and as its connection is done with it. Says whether that is still to come. */
  beforeEnd(last: () => void): boolean {
    const { response } = this;
    const { end } = response;
    if (response.writableEnded || response.destroyed) return false;
    response.once("close", last);
    response.end = (...parameters: unknown[]) => {
      last();
      return Reflect.apply(end, response, parameters);
    };
    return true;
  }

  /** The invoker is told if the answer turns out to be a server error. */
  noteThrown(error: unknown): void {
    this.#thrown ??= encodedText(error);
    this.#watchHead();
  }

  /** Has the invoker ask for the call's work, of which there may be none yet. */
  expectWork(): Set<Promise<unknown>> {
    this.#watchHead();
    this.#work ??= new Set();
    return this.#work;
  }

  addWork(work: Promise<unknown>): void {
    const pending = this.expectWork();
    const ended: Promise<unknown> = work
      .catch((error) => {
        this.#thrownByWork ??= encodedText(error);
      })
      .finally(() => pending.delete(ended) && this.#begunAtEnd && this.#noteEnd());
    pending.add(ended);
  }

  /** Answers the invoker's request for the outcome of work. */
  static async answerWhenDone(token: string, response: ServerResponse): Promise<void> {
    const call = working.get(token);
    if (!call) return void response.writeHead(421, { "content-length": 0 }).end();
    working.delete(token);
    await untilEmpty(call.expectWork());
    const thrown = call.#thrownByWork;
    response.writeHead(204, thrown === undefined ? {} : { [thrownHeader]: thrown }).end();
  }

  #noteEnd(): void {
    this.#begunAtEnd = begun;
  }

  /** The headers are added last, since whoever answers with an error first removes those that were set. */
  #watchHead(): void {
    const { response } = this;
    if (this.#watchesHead || !this.mayTell || response.headersSent) return;
    this.#watchesHead = true;
    const { writeHead } = response;
    response.writeHead = (...parameters: unknown[]) => {
      if (this.#thrown !== undefined && Number(parameters[0]) >= 500)
        response.setHeader(thrownHeader, this.#thrown);
      if (this.#work) response.setHeader(workingHeader, this.#announceWork());
      return Reflect.apply(writeHead, response, parameters);
    };
  }

  #announceWork(): string {
    const token = randomUUID();
    working.set(token, this);
    this.response.once("close", () => setTimeout(() => working.delete(token), OUTCOME_KEPT_MS).unref());
    return token;
  }
}

/** The `waitUntil` that a handler gets. */
export function waitUntilFor(response: ServerResponse): (work: unknown) => void {
  return (work) => {
    const promise = Promise.resolve(work);
    promise.catch(console.error);
    addWork(response, promise);
  };
}

export function addWork(response: ServerResponse, work: Promise<unknown>): void {
  const ended: Promise<unknown> = work.catch(() => {}).finally(() => allWork.delete(ended));
  allWork.add(ended);
  Call.of(response)?.addWork(work);
}

/** Resolves when the work that all calls have left behind has ended. */
export function allSettled(): Promise<void> {
  return untilEmpty(allWork);
}

/** Work may add more work. */
async function untilEmpty(work: Set<Promise<unknown>>): Promise<void> {
  while (work.size > 0) await Promise.all(work);
}

/** What was thrown, as a header's value. */
export function encodedText(error: unknown): string {
  try {
    const text = String(error);
    const shown = text === "[object Object]" ? JSON.stringify(error) : text;
    return encodeURIComponent(shown.slice(0, LONGEST_ERROR).toWellFormed());
  } catch {
    return "";
  }
}
