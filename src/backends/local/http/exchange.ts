import type { Socket } from "bun";
import { messageOf } from "#support/problem.ts";
import { canHaveBody, type ResponseHead, type ResponseListener, ResponseParser } from "./response-parser.ts";

/** Not one byte of the request was delivered, so it is safe to send again. */
export class UnreachedError extends Error {}

export class MalformedResponseError extends Error {}

export interface Reply extends ResponseHead {
  body: Uint8Array | ReadableStream<Uint8Array> | null;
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
  #isDelivered = false;
  #isOver = false;
  #head?: ResponseHead;
  #chunks: Buffer[] = [];
  #stream?: ReadableStreamDefaultController<Uint8Array>;

  /** `onOver` is called when the body has ended, been cancelled or failed. On failure it gets the error. */
  constructor(
    private readonly method: string,
    request: Uint8Array,
    private readonly onOver?: (error: unknown) => void,
  ) {
    this.#unsent = request;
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
    if (this.#unsent.length === 0 || !this.#socket) return;
    const written = this.#socket.write(this.#unsent);
    if (written < 0) this.onClosed();
    if (written <= 0) return;
    this.#isDelivered = true;
    this.#unsent = written === this.#unsent.length ? NOTHING : this.#unsent.subarray(written);
  }

  onReceived(bytes: Buffer): void {
    try {
      this.#parser.feed(bytes);
    } catch (error) {
      this.abort(new MalformedResponseError(messageOf(error)));
    }
    if (this.#head && !this.#isOver && !this.#stream) {
      this.#reply.resolve({ ...this.#head, body: this.#openStream() });
    }
  }

  onClosed(): void {
    if (this.#isOver) return;
    if (this.#parser.endsAtClose) this.onEnd(false);
    else if (this.#isDelivered) this.abort(new Error("The function closed the connection."));
    else this.abort(new UnreachedError("The function takes no connections."));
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
        cancel: () => this.#close(false),
      },
      { highWaterMark: BUFFERED_BYTES, size: (chunk) => chunk?.length ?? 0 },
    );
  }

  onEnd(reusable: boolean): void {
    if (this.#stream) {
      this.#socket?.resume();
      this.#stream.close();
    } else if (this.#head) {
      const { status, headers } = this.#head;
      const body = canHaveBody(this.method, status) ? joined(this.#chunks) : null;
      this.#reply.resolve({ status, headers, body });
    }
    this.#close(reusable && this.#unsent.length === 0);
  }

  #close(reusable: boolean, error?: unknown): void {
    if (this.#isOver) return;
    const socket = this.#socket;
    this.#isOver = true;
    this.#socket = undefined;
    if (reusable) this.#release?.();
    else socket?.terminate();
    this.onOver?.(error);
  }
}

function joined(chunks: Buffer[]): Buffer {
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}
