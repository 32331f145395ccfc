import { connectionOptions, HOP_BY_HOP } from "#invocation/hop-by-hop.ts";
import { canHaveBody } from "#support/http-client.ts";
import { say } from "#support/messages/index.ts";

export interface ResponseHead {
  status: number;
  headers: Headers;
}

export interface ResponseListener {
  onHead(head: ResponseHead): void;
  onData(bytes: Buffer): void;
  /** `reusable` says whether the connection may carry another request. */
  onEnd(reusable: boolean): void;
}

type State = "head" | "sized" | "chunk-size" | "chunk" | "chunk-end" | "trailers" | "until-close" | "done";

const LONGEST_HEAD = 64 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);
const [LINE_END, HEAD_END] = [Buffer.from("\r\n"), Buffer.from("\r\n\r\n")];
const STATUS_LINE = /^HTTP\/1\.[01] [1-5]\d\d(?: |\r\n|$)/;

/** Parses one untrusted HTTP/1.1 response. `feed` throws if it is malformed or its headers are too long. */
export class ResponseParser {
  #state: State = "head";
  #bytes = NOTHING;
  /** The read offset in `#bytes`. An offset is cheaper than slicing the Buffer. */
  #at = 0;
  #remaining = 0;
  #keepsAlive = true;

  constructor(
    private readonly method: string,
    private readonly listener: ResponseListener,
  ) {}

  get endsAtClose(): boolean {
    return this.#state === "until-close";
  }

  get #unread(): number {
    return this.#bytes.length - this.#at;
  }

  feed(bytes: Buffer): void {
    this.#bytes = this.#unread === 0 ? bytes : Buffer.concat([this.#bytes.subarray(this.#at), bytes]);
    this.#at = 0;
    while (this.#state !== "done" && this.#unread > 0) {
      if (!this.#advance()) return;
    }
    if (this.#state === "done") this.listener.onEnd(this.#keepsAlive && this.#unread === 0);
  }

  /** Returns false if more bytes are needed. */
  #advance(): boolean {
    if (this.#state === "sized" || this.#state === "chunk" || this.#state === "until-close") {
      this.#readData();
      return true;
    }
    const text = this.#takeUntil(this.#state === "head" ? HEAD_END : LINE_END);
    if (text === undefined) return false;
    if (this.#state === "head") this.#readHead(text);
    else this.#readChunkLine(text);
    return true;
  }

  #takeUntil(delimiter: Buffer): string | undefined {
    const end = this.#bytes.indexOf(delimiter, this.#at);
    if ((end === -1 ? this.#unread : end - this.#at) > LONGEST_HEAD)
      throw new Error(say("http_headers_too_large"));
    if (end === -1) return undefined;
    const text = this.#bytes.toString("latin1", this.#at, end);
    this.#at = end + delimiter.length;
    return text;
  }

  #readData(): void {
    const bytes = this.#bytes.subarray(this.#at, this.#at + Math.min(this.#remaining, this.#unread));
    this.#at += bytes.length;
    this.#remaining -= bytes.length;
    if (this.#remaining === 0) this.#state = this.#state === "chunk" ? "chunk-end" : "done";
    this.listener.onData(bytes);
  }

  #readChunkLine(line: string): void {
    if (this.#state === "trailers") {
      if (line === "") this.#state = "done";
    } else if (this.#state === "chunk-end" && line === "") {
      this.#state = "chunk-size";
    } else if (this.#state === "chunk-size" && /^[\da-f]{1,12}(;|$)/i.test(line)) {
      this.#remaining = Number.parseInt(line, 16);
      this.#state = this.#remaining === 0 ? "trailers" : "chunk";
    } else throw new Error(say("http_bad_chunks"));
  }

  #readHead(text: string): void {
    if (!STATUS_LINE.test(text)) throw new Error(say("http_bad_status"));
    const status = Number(text.slice(9, 12));
    if (status === 101) throw new Error(say("http_switched_protocols"));
    if (status < 200) return;

    this.#keepsAlive = text.startsWith("HTTP/1.1");
    const { headers, isChunked } = this.#readHeaders(text);
    this.#state = canHaveBody(this.method, status) ? this.#bodyState(headers, isChunked) : "done";
    this.listener.onHead({ status, headers });
  }

  #readHeaders(text: string): { headers: Headers; isChunked: boolean } {
    const headers = new Headers();
    let [codings, connection] = ["", ""];
    for (let start = lineEnd(text, 0) + 2, end = 0; start < text.length; start = end + 2) {
      end = lineEnd(text, start);
      const colon = colonIn(text, start, end);
      const [name, value] = [text.slice(start, colon).toLowerCase(), text.slice(colon + 1, end)];
      if (!HOP_BY_HOP.has(name)) headers.append(name, value);
      else if (name === "transfer-encoding") codings += value;
      else if (name === "connection") connection += `,${value}`;
    }
    // Most answers have just this, and calls are spared parsing it.
    if (connection !== ", keep-alive") this.#obeyConnection(connection, headers);
    if (codings && !/^\s*chunked\s*$/i.test(codings)) throw new Error(say("http_bad_encoding"));
    if (codings) headers.delete("content-length");
    return { headers, isChunked: codings !== "" };
  }

  #obeyConnection(value: string, headers: Headers): void {
    const options = connectionOptions(value);
    this.#keepsAlive = !options.includes("close") && (this.#keepsAlive || options.includes("keep-alive"));
    for (const name of options) if (name !== "content-length") headers.delete(name);
  }

  #bodyState(headers: Headers, isChunked: boolean): State {
    if (isChunked) return "chunk-size";
    const length = headers.get("content-length");
    if (length !== null && !/^\d{1,15}$/.test(length)) throw new Error(say("http_bad_length"));
    this.#remaining = length === null ? Number.POSITIVE_INFINITY : Number(length);
    if (length === null) return "until-close";
    return this.#remaining === 0 ? "done" : "sized";
  }
}

function lineEnd(text: string, start: number): number {
  const end = text.indexOf("\r\n", start);
  return end === -1 ? text.length : end;
}

function colonIn(text: string, start: number, end: number): number {
  const colon = text.indexOf(":", start);
  if (colon === -1 || colon > end) throw new Error(say("http_nameless_header"));
  return colon;
}
