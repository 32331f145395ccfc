import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import type { Parsers } from "#runtimes/nodejs/host.ts";

export type Request = IncomingMessage & { body?: unknown; rawBody?: Buffer };

const MIB = 1024 * 1024;
const NO_BYTES = Buffer.alloc(0);

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers["content-length"] !== undefined || headers["transfer-encoding"] !== undefined;
}

export async function bytesOf(request: IncomingMessage): Promise<Buffer> {
  return hasBody(request) ? Buffer.concat(await request.toArray()) : NO_BYTES;
}

/** Gives a request `rawBody`, and `body` as Express's parsers read it. Neither is ever a reason to refuse it. */
export class BodyReader {
  readonly #limit: number;
  #chain?: ReturnType<Parsers["json"]>[];

  constructor(
    private readonly parsers: Parsers | undefined,
    memoryMb = 0,
  ) {
    // This is above the gateway's limit. It holds for what inflates, and for calls that pass no gateway.
    this.#limit = Math.max(16, memoryMb / 4) * MIB;
  }

  /** A body of a type that is parsed is taken from the stream, unless `keepsStream` is set. */
  read(request: Request, response: ServerResponse, done: () => void, keepsStream = false): void {
    if (!hasBody(request)) {
      request.rawBody = NO_BYTES;
      done();
      return;
    }
    this.#collect(request, (bytes) => {
      if (!bytes) return done();
      request.rawBody = bytes;
      const parsed: Request = keepsStream ? copyOf(request, bytes) : request;
      return this.#parse(parsed, response, () => {
        request.body = parsed.body;
        done();
      });
    });
  }

  /** Waits for the whole body without reading it, by holding back what Node pushes into the stream. */
  #collect(request: Request, done: (bytes?: Buffer) => void): void {
    const chunks: Buffer[] = [];
    const { push } = request;
    let size = 0;
    request.push = (chunk: Buffer | null) => {
      if (chunk) chunks.push(chunk);
      size += chunk?.length ?? 0;
      if (chunk && size <= this.#limit) return true;
      request.push = push;
      const bytes = Buffer.concat(chunks.splice(0));
      if (size > 0) request.push(bytes);
      if (chunk) this.#withholdRawBody(request);
      else request.push(null);
      done(chunk ? undefined : bytes);
      return true;
    };
  }

  #withholdRawBody(request: Request): void {
    const message = `The body is above ${this.#limit / MIB} MB. Read it from the stream, or raise memory_mb.`;
    Object.defineProperty(request, "rawBody", {
      get() {
        throw new RangeError(message);
      },
    });
  }

  #parse(request: Request, response: ServerResponse, done: () => void): void {
    const { parsers } = this;
    const limit = this.#limit;
    this.#chain ??= parsers && [
      parsers.urlencoded({ extended: false, limit, parameterLimit: 10_000 }),
      parsers.json({ limit, strict: false }),
      parsers.raw({ limit }),
      parsers.text({ type: "text/*", limit }),
    ];
    const waiting = [...(this.#chain ?? [])];
    const next = (error?: unknown): void => {
      const parser = waiting.shift();
      if (parser && !error && !request.readableEnded) parser(request, response, next);
      else done();
    };
    next();
  }
}

function copyOf({ headers }: Request, bytes: Buffer): Request {
  return Object.assign(Readable.from([bytes], { objectMode: false }), { headers }) as Request;
}
