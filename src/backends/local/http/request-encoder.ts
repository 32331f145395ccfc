import { HOP_BY_HOP } from "#invocation/hop-by-hop.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import type { BodyStream } from "#support/http-client.ts";

export interface EncodedRequest {
  /** The head, and the body too if it is small. */
  start: Uint8Array;
  rest?: Iterator<Uint8Array> | AsyncIterator<Uint8Array>;
}

/** A larger body is not copied in order to travel with its head. */
const SMALL_BODY_BYTES = 64 * 1024;
const [LINE_END, LAST_CHUNK] = [Buffer.from("\r\n"), Buffer.from("0\r\n\r\n")];

/** Encodes HTTP/1.1 requests. The fixed headers are encoded once, and a request cannot override them. */
export class RequestEncoder {
  readonly fixedHeaders: [name: string, value: string][];
  readonly #fixedLines: string;
  readonly #notPassedOn: Set<string>;

  constructor(fixed: Record<string, string> = {}) {
    this.fixedHeaders = [...new Headers({ host: "localhost", ...fixed })];
    this.#fixedLines = this.fixedHeaders.map(([name, value]) => `${name}: ${value}\r\n`).join("");
    this.#notPassedOn = new Set([
      ...this.fixedHeaders.map(([name]) => name),
      ...HOP_BY_HOP,
      "content-length",
    ]);
  }

  encode({ method, path, headers, body }: InvokeRequest): EncodedRequest {
    const target = path.replace(/[^!-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
    let text = `${encodeURIComponent(method)} ${target} HTTP/1.1\r\n${this.#fixedLines}`;
    for (const [name, value] of headers) {
      if (!this.#notPassedOn.has(name)) text += `${name}: ${value}\r\n`;
    }
    const head = Buffer.from(`${text}${framingOf(method, body)}\r\n`, "latin1");
    if (!body || body.length === 0) return { start: head };
    if (!(body instanceof Uint8Array))
      return { start: head, rest: body.length === undefined ? chunked(body) : body.read() };
    return body.length <= SMALL_BODY_BYTES
      ? { start: Buffer.concat([head, body]) }
      : { start: head, rest: [body].values() };
  }
}

function framingOf(method: string, body: InvokeRequest["body"]): string {
  if (body && body.length === undefined) return "transfer-encoding: chunked\r\n";
  const length = body?.length ?? 0;
  return length > 0 || (method !== "GET" && method !== "HEAD") ? `content-length: ${length}\r\n` : "";
}

async function* chunked(body: BodyStream): AsyncGenerator<Uint8Array> {
  for await (const bytes of body.read()) {
    // An empty chunk would end the body.
    if (bytes.length > 0) yield* [Buffer.from(`${bytes.length.toString(16)}\r\n`), bytes, LINE_END];
  }
  yield LAST_CHUNK;
}
