import type { Readable } from "node:stream";

const LONGEST_LINE = 8192;

/** Calls `onLine` for each line. A long line is truncated, and its rest is never buffered. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let line = "";
  const append = (text: string): void => {
    line += text.slice(0, Math.max(LONGEST_LINE + 1 - line.length, 0));
  };
  const flush = (): void => {
    const kept = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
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
