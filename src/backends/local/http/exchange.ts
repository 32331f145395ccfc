import type { Socket } from "bun";
import { canHaveBody } from "#support/http-client.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import type { EncodedRequest } from "./request-encoder.ts";
import { type ResponseHead, type ResponseListener, ResponseParser } from "./response-parser.ts";

/** Not one byte of the request was delivered, so it is safe to send again. */
export class UnreachedError extends Error {
  override readonly message = say("takes_no_connections");
}

export class MalformedResponseError extends Error {}

export interface Reply extends ResponseHead {
  body: Uint8Array | ReadableStream<Uint8Array> | null;
  /** Set for a stream. It resolves when that ends, with the error if it broke off. */
  ended?: Promise<unknown>;
}

const NOTHING = new Uint8Array();
const BUFFERED_BYTES = 256 * 1024;

/** One request and its response. The body is bytes if it arrives with the head, and otherwise a stream. */
export class Exchange implements ResponseListener {
  readonly #reply = Promise.withResolvers<Reply>();
  readonly #parser: ResponseParser;
  #socket?: Socket<unknown>;
  #release?: () => void;
  #unsent: Uint8Array;
  #rest: EncodedRequest["rest"];
  #isReadingRest = false;
  #isDelivered = false;
  #isOver = false;
  /** The answer is whole, and waits for the rest of the request to be sent. */
  #isAnswered = false;
  #head?: ResponseHead;
  #chunks: Buffer[] = [];
  #stream?: ReadableStreamDefaultController<Uint8Array>;
  #ended?: PromiseWithResolvers<unknown>;

  /** `onOver` is called when the body has ended, been cancelled or failed. On failure it gets the error. */
  constructor(
    private readonly method: string,
    request: EncodedRequest,
    private readonly onOver?: (error: unknown) => void,
  ) {
    this.#unsent = request.start;
    this.#rest = request.rest;
    this.#parser = new ResponseParser(method, this);
  }

  get reply(): Promise<Reply> {
    return this.#reply.promise;
  }

  /** `release` is called if the socket can be reused afterwards. */
  begin(socket: Socket<unknown>, release: () => void): void {
    this.#socket = socket;
    this.#release = release;
    if (this.#isOver) release();
    else this.onWritable();
  }

  abort(reason: unknown): void {
    if (this.#isOver) return;
    this.#close(false, reason);
    if (this.#stream) this.#stream.error(reason);
    else this.#reply.reject(reason);
  }

  onWritable(): void {
    if (this.#unsent.length > 0) this.#write();
    if (this.#unsent.length > 0 || !this.#socket || this.#isReadingRest) return;
    if (this.#rest) void this.#readRest(this.#rest);
    else if (this.#isAnswered) this.onEnd(true);
  }

  #write(): void {
    const written = this.#socket?.write(this.#unsent) ?? 0;
    // A function may answer and close before it has read the body, and then its answer is still to be read.
    if (written < 0 && !this.#isDelivered) this.onClosed();
    if (written <= 0) return;
    this.#isDelivered = true;
    this.#unsent = written === this.#unsent.length ? NOTHING : this.#unsent.subarray(written);
  }

  /** The next part is asked for only when the socket has taken the last, which slows the sender to the function's pace. */
  async #readRest(rest: NonNullable<EncodedRequest["rest"]>): Promise<void> {
    this.#isReadingRest = true;
    try {
      const { done, value } = await rest.next();
      if (done) this.#rest = undefined;
      else this.#unsent = value;
      this.#isReadingRest = false;
      this.onWritable();
    } catch (error) {
      this.abort(error);
    }
  }

  onReceived(bytes: Buffer): void {
    try {
      this.#parser.feed(bytes);
    } catch (error) {
      this.abort(new MalformedResponseError(messageOf(error)));
    }
    if (this.#head && !this.#isOver && !this.#stream && !this.#isAnswered) {
      this.#ended = Promise.withResolvers();
      this.#reply.resolve({ ...this.#head, body: this.#openStream(), ended: this.#ended.promise });
    }
  }

  onClosed(): void {
    if (this.#isOver) return;
    if (this.#parser.endsAtClose || this.#isAnswered) this.onEnd(false);
    else if (this.#isDelivered) this.abort(new Error(say("closed_connection")));
    else this.abort(new UnreachedError());
  }

  onHead(head: ResponseHead): void {
    this.#head = head;
  }

  onData(bytes: Buffer): void {
    if (!this.#stream) {
      this.#chunks.push(bytes);
      return;
    }
    this.#stream.enqueue(bytes);
    if ((this.#stream.desiredSize ?? 0) <= 0) this.#socket?.pause();
  }

  #openStream(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#stream = controller;
          for (const chunk of this.#chunks.splice(0)) controller.enqueue(chunk);
        },
        pull: () => this.#socket?.resume(),
        cancel: (reason) => this.#close(false, isProblem(reason) ? reason : undefined),
      },
      { highWaterMark: BUFFERED_BYTES, size: (chunk) => chunk?.length ?? 0 },
    );
  }

  onEnd(reusable: boolean): void {
    const isSent = this.#unsent.length === 0 && !this.#rest;
    // A webhook may answer 202 first and read afterwards, and Bun drops the caller's body once the caller is answered.
    this.#isAnswered = reusable && !isSent && (this.#head?.status ?? 0) < 400;
    if (this.#isAnswered) return;
    if (this.#stream) {
      this.#socket?.resume();
      this.#stream.close();
    } else if (this.#head) {
      const { status, headers } = this.#head;
      const body = canHaveBody(this.method, status) ? joined(this.#chunks) : null;
      this.#reply.resolve({ status, headers, body });
    }
    this.#close(reusable && isSent);
  }

  #close(reusable: boolean, error?: unknown): void {
    if (this.#isOver) return;
    const socket = this.#socket;
    this.#isOver = true;
    this.#socket = undefined;
    if (reusable) this.#release?.();
    else socket?.terminate();
    this.onOver?.(error);
    this.#ended?.resolve(error);
  }
}

function joined(chunks: Buffer[]): Buffer {
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}
