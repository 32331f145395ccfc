import type { InvokeRequest } from "#invocation/runner.ts";
import { hopByHopHeaders } from "./response-parser.ts";

/** Encodes HTTP/1.1 requests. The fixed headers are encoded once, and a request cannot override them. */
export class RequestEncoder {
  readonly #fixedLines: string;
  readonly #notPassedOn: Set<string>;

  constructor(fixed: Record<string, string> = {}) {
    const headers = [...new Headers({ host: "localhost", ...fixed })];
    this.#fixedLines = headers.map(([name, value]) => `${name}: ${value}\r\n`).join("");
    this.#notPassedOn = new Set([
      ...headers.map(([name]) => name),
      ...hopByHopHeaders,
      "content-length",
      "expect",
    ]);
  }

  encode({ method, path, headers, body }: InvokeRequest): Uint8Array {
    const target = path.replace(/[^!-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
    let text = `${encodeURIComponent(method)} ${target} HTTP/1.1\r\n${this.#fixedLines}`;
    for (const [name, value] of headers) {
      if (!this.#notPassedOn.has(name)) text += `${name}: ${value}\r\n`;
    }
    if (body?.length || (method !== "GET" && method !== "HEAD")) {
      text += `content-length: ${body?.length ?? 0}\r\n`;
    }
    const head = Buffer.from(`${text}\r\n`, "latin1");
    return body?.length ? Buffer.concat([head, body]) : head;
  }
}
