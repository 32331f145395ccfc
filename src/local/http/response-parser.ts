export interface ResponseHead {
  status: number;
  headers: Headers;
}

export interface ResponseListener {
  head(head: ResponseHead): void;
  data(bytes: Buffer): void;
  /** `reusable` says whether the connection may carry another request. */
  end(reusable: boolean): void;
}

type State = "head" | "sized" | "chunk-size" | "chunk" | "chunk-end" | "trailers" | "until-close" | "done";

const LONGEST_HEAD = 64 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);

/** These describe one connection, and never travel further. */
export const hopByHopHeaders = new Set(["connection", "keep-alive", "te", "transfer-encoding", "upgrade"]);

export function canHaveBody(method: string, status: number): boolean {
  return method !== "HEAD" && status !== 204 && status !== 304;
}

/** Reads one HTTP/1.1 response. It is untrusted: whatever is malformed or endless makes `feed` throw. */
export class ResponseParser {
  #state: State = "head";
  #unread = NOTHING;
  #remaining = 0;
  #keepsAlive = true;

  constructor(
    private readonly method: string,
    private readonly listener: ResponseListener,
  ) {}

  get endsAtClose(): boolean {
    return this.#state === "until-close";
  }

  feed(bytes: Buffer): void {
    this.#unread = this.#unread.length === 0 ? bytes : Buffer.concat([this.#unread, bytes]);
    while (this.#state !== "done" && this.#unread.length > 0) {
      if (!this.#advance()) return;
    }
    if (this.#state === "done") this.listener.end(this.#keepsAlive && this.#unread.length === 0);
  }

  /** Says whether there was enough to read. */
  #advance(): boolean {
    if (this.#state === "sized" || this.#state === "chunk" || this.#state === "until-close") {
      this.#readData();
      return true;
    }
    const text = this.#takeUntil(this.#state === "head" ? "\r\n\r\n" : "\r\n");
    if (text === undefined) return false;
    if (this.#state === "head") this.#readHead(text);
    else this.#readChunkLine(text);
    return true;
  }

  #takeUntil(delimiter: string): string | undefined {
    const end = this.#unread.indexOf(delimiter);
    if ((end === -1 ? this.#unread.length : end) > LONGEST_HEAD) throw new Error("its headers pass 64 KiB");
    if (end === -1) return undefined;
    const text = this.#unread.toString("latin1", 0, end);
    this.#unread = this.#unread.subarray(end + delimiter.length);
    return text;
  }

  #readData(): void {
    const bytes = this.#unread.subarray(0, Math.min(this.#remaining, this.#unread.length));
    this.#unread = this.#unread.subarray(bytes.length);
    this.#remaining -= bytes.length;
    if (this.#remaining === 0) this.#state = this.#state === "chunk" ? "chunk-end" : "done";
    this.listener.data(bytes);
  }

  #readChunkLine(line: string): void {
    if (this.#state === "trailers") {
      if (line === "") this.#state = "done";
    } else if (this.#state === "chunk-end" && line === "") {
      this.#state = "chunk-size";
    } else if (this.#state === "chunk-size" && /^[\da-f]{1,12}(;|$)/i.test(line)) {
      this.#remaining = Number.parseInt(line, 16);
      this.#state = this.#remaining === 0 ? "trailers" : "chunk";
    } else throw new Error("its chunks are malformed");
  }

  #readHead(text: string): void {
    const [statusLine = "", ...lines] = text.split("\r\n");
    const status = Number(/^HTTP\/1\.[01] ([1-5]\d\d)(?: |$)/.exec(statusLine)?.[1]);
    if (!status) throw new Error("it has no status between 100 and 599");
    if (status < 200) return;

    this.#keepsAlive = statusLine.startsWith("HTTP/1.1");
    const headers = new Headers();
    let isChunked = false;
    for (const line of lines) {
      const colon = line.indexOf(":");
      const name = line.slice(0, Math.max(colon, 0)).toLowerCase();
      const value = line.slice(colon + 1);
      if (!hopByHopHeaders.has(name)) headers.append(name, value);
      else if (name === "transfer-encoding") isChunked = /chunked/i.test(value);
      else if (name === "connection") this.#keepsAlive = !/close/i.test(value);
    }
    if (isChunked) headers.delete("content-length");
    this.#state = canHaveBody(this.method, status) ? this.#bodyState(headers, isChunked) : "done";
    this.listener.head({ status, headers });
  }

  #bodyState(headers: Headers, isChunked: boolean): State {
    if (isChunked) return "chunk-size";
    const length = headers.get("content-length");
    if (length !== null && !/^\d{1,15}$/.test(length)) throw new Error("its Content-Length is no number");
    this.#remaining = length === null ? Number.POSITIVE_INFINITY : Number(length);
    if (length === null) return "until-close";
    return this.#remaining === 0 ? "done" : "sized";
  }
}
