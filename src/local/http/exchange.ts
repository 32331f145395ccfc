import type { Socket } from "bun";
import type { Call } from "#fission/runner.ts";
import { messageOf } from "#support/problem.ts";
import { canHaveBody, hopByHopHeaders, type ResponseHead, ResponseParser } from "./response-parser.ts";

/** Not one byte of the request was delivered, so it is safe to send again. */
export class UnreachedError extends Error {}

export class MalformedResponseError extends Error {}

export interface Reply extends ResponseHead {
  body: Uint8Array | ReadableStream<Uint8Array> | null;
}

const BUFFERED_BYTES = 256 * 1024;

/** One request and its response. A body that arrives with its head is bytes; any other is a stream. */
export class Exchange {
  readonly #reply = Promise.withResolvers<Reply>();
  readonly #ended = Promise.withResolvers<unknown>();
  readonly #parser: ResponseParser;
  #socket?: Socket<unknown>;
  #release?: () => void;
  #unsent: Uint8Array;
  #isDelivered = false;
  #isOver = false;
  #head?: ResponseHead;
  #chunks: Buffer[] = [];
  #stream?: ReadableStreamDefaultController<Uint8Array>;

  constructor(private readonly call: Call) {
    this.#unsent = encodeRequest(call);
    this.#parser = new ResponseParser(call.method, {
      head: (head) => {
        this.#head = head;
      },
      data: (bytes) => this.#onData(bytes),
      end: (reusable) => this.#finish(reusable),
    });
  }

  get reply(): Promise<Reply> {
    return this.#reply.promise;
  }

  /** Resolves when the body has ended, been cancelled or failed; in that last case, with the error. */
  get ended(): Promise<unknown> {
    return this.#ended.promise;
  }

  /** `release` is called if the socket is left fit for another exchange. */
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
    this.#unsent = this.#unsent.subarray(written);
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
    if (this.#parser.endsAtClose) this.#finish(false);
    else if (this.#isDelivered) this.abort(new Error("The function closed the connection."));
    else this.abort(new UnreachedError("The function takes no connections."));
  }

  #onData(bytes: Buffer): void {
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

  #finish(reusable: boolean): void {
    if (this.#stream) {
      this.#socket?.resume();
      this.#stream.close();
    } else if (this.#head) {
      const { status, headers } = this.#head;
      const body = canHaveBody(this.call.method, status) ? Buffer.concat(this.#chunks) : null;
      this.#reply.resolve({ status, headers, body });
    }
    this.#close(reusable && this.#unsent.length === 0);
  }

  #close(reusable: boolean, error?: unknown): void {
    const socket = this.#socket;
    this.#isOver = true;
    this.#socket = undefined;
    if (reusable) this.#release?.();
    else socket?.terminate();
    this.#ended.resolve(error);
  }
}

function encodeRequest({ method, path, headers, body }: Call): Uint8Array {
  const target = path.replace(/[^!-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
  let head = `${encodeURIComponent(method)} ${target} HTTP/1.1\r\nhost: localhost\r\n`;
  headers.forEach((value, name) => {
    const isOurs = name === "host" || name === "content-length" || name === "expect";
    if (!isOurs && !hopByHopHeaders.has(name)) head += `${name}: ${value}\r\n`;
  });
  if (body?.length || (method !== "GET" && method !== "HEAD")) {
    head += `content-length: ${body?.length ?? 0}\r\n`;
  }
  const bytes = Buffer.from(`${head}\r\n`, "latin1");
  return body?.length ? Buffer.concat([bytes, body]) : bytes;
}
