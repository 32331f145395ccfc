import type { Readable } from "node:stream";

/** The history keeps 16,384 characters of a line, and an adapter's mark may stand before them. */
const KEPT_START = 17_000;
/** A mark may also end the line. */
const KEPT_END = 300;

/** Calls `onLine` for each line. The middle of a long line is left out, and is never buffered. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let line = "";
  const append = (text: string): void => {
    line += text;
    if (line.length > KEPT_START + KEPT_END) line = `${line.slice(0, KEPT_START)}…${line.slice(-KEPT_END)}`;
  };
  const flush = (): void => {
    const kept = line;
    line = "";
    // The line is copied, because a slice would keep the whole chunk in memory.
    onLine(Buffer.from(kept).toString());
  };
  stream.setEncoding("utf8");
  stream.on("data", (text: string) => {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) flush();
      append(piece);
    }
  });
  stream.on("end", () => line !== "" && flush());
}

/** The end of some output, which is where the cause of a failure usually is. */
export class Tail {
  #text = "";

  constructor(private readonly longest: number) {}

  add(line: string): void {
    this.#text += `${line}\n`;
    if (this.#text.length > 2 * this.longest) this.#text = this.#text.slice(-this.longest - 1);
  }

  toString(): string {
    return this.#text.length > this.longest ? `…${this.#text.slice(-this.longest)}` : this.#text;
  }
}
