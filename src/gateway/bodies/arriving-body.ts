import { callerLeft, requestTooLarge, type SizeLimit } from "#support/bodies.ts";
import type { BodyStream } from "#support/http-client.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** The longest that the gateway waits, in all, for a caller to send its body. */
export const UPLOAD_MS = 120_000;

export function bodyIsLate(): Problem {
  return new Problem("bad_request", coded("body_timed_out"));
}

/** A body that is read from the caller's connection as it is wanted. One that is cut short never seems to end. */
export class ArrivingBody implements BodyStream {
  readonly #failure = new AbortController();
  readonly #reader: Pick<ReadableStreamDefaultReader<Uint8Array>, "read" | "cancel">;
  #state: "unread" | "reading" | "complete" = "unread";
  #waitedMs = 0;
  #waitingSince?: number;

  constructor(
    { body, signal }: Request,
    readonly length: number | undefined,
    private readonly limit: SizeLimit,
  ) {
    this.#reader = (body ?? new ReadableStream()).getReader();
    const left = (): void => this.#fail(this.#state === "complete" ? signal.reason : callerLeft());
    if (signal.aborted) left();
    else signal.addEventListener("abort", left);
  }

  /** Aborts when the caller leaves, and with a `Problem` if the body cannot be had whole. */
  get signal(): AbortSignal {
    return this.#failure.signal;
  }

  get waitedMs(): number {
    return this.#waitedMs + (this.#waitingSince === undefined ? 0 : performance.now() - this.#waitingSince);
  }

  async *read(): AsyncGenerator<Uint8Array> {
    if (this.#state !== "unread") this.#fail(new Problem("unavailable", coded("function_moved")));
    this.#state = "reading";
    let size = 0;
    for (let bytes = await this.#next(); bytes; bytes = await this.#next()) {
      size += bytes.length;
      if (size > this.limit.bytes) this.#fail(requestTooLarge(this.limit));
      this.signal.throwIfAborted();
      yield bytes;
      free(bytes);
    }
    this.#state = "complete";
  }

  /** Discards what has not been read. */
  close(): void {
    if (this.#state !== "complete") this.#fail(new Problem("bad_request", coded("call_ended_before_body")));
  }

  async #next(): Promise<Uint8Array | undefined> {
    const timer = setTimeout(() => this.#fail(bodyIsLate()), UPLOAD_MS - this.#waitedMs);
    this.#waitingSince = performance.now();
    const read = await this.#reader.read().catch(() => this.#fail(callerLeft()));
    clearTimeout(timer);
    this.#waitedMs = this.waitedMs;
    this.#waitingSince = undefined;
    this.signal.throwIfAborted();
    return read?.value;
  }

  #fail(reason: unknown): undefined {
    this.#failure.abort(reason);
    void this.#reader.cancel().catch(() => {});
  }
}

/** Left to the garbage collector, the chunks of many uploads add up to more than all their budgets. */
function free({ buffer, length }: Uint8Array): void {
  if (buffer instanceof ArrayBuffer && buffer.byteLength === length) buffer.transfer(0);
}
