// Marks each line that a call prints with the call's id. `languages/adapter.ts` has the format.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { StringDecoder } from "node:string_decoder";
import type { AdapterSettings } from "#languages/adapter.ts";
import type { Call } from "./call.ts";
import { currentCall, followCalls } from "./current-call.ts";

/** An unfinished line is held no longer than this. The log keeps less of it. */
const LONGEST_HELD = 65_536;
/** Nor for longer than this, since it may be the last that a call prints before it hangs. */
const HELD_MS = 800;

export function markOutput({ number, version }: AdapterSettings): void {
  const tag = `\x1e[v${number ?? ""}/${version}`;
  process.stdout.write(`${tag}]\n`);
  followCalls();
  markDescriptors({
    1: new MarkedStream(process.stdout, `${tag} out`),
    2: new MarkedStream(process.stderr, `${tag} err`),
  });
}

class MarkedStream {
  readonly #write: (text: string, done?: unknown) => boolean;
  /** What each call has written since its last newline. Passed on at once, it would run into another call's line. */
  readonly #unfinished = new Map<Call, { text: string; decoder: StringDecoder; timer?: NodeJS.Timeout }>();

  constructor(
    stream: NodeJS.WriteStream,
    private readonly start: string,
  ) {
    // Node would queue what a full pipe does not take, and the answer could overtake it.
    Reflect.get(stream, "_handle")?.setBlocking?.(true);
    const { write } = stream;
    this.#write = (text, done) => Reflect.apply(write, stream, [text, undefined, done]);
    stream.write = (...parameters: unknown[]) => {
      const call = currentCall();
      const chunk = call && chunkOf(parameters);
      if (!call || chunk === undefined) return Reflect.apply(write, stream, parameters);
      const done = typeof parameters[1] === "function" ? parameters[1] : parameters[2];
      return this.#write(this.#marked(call, this.#wholeLines(call, chunk)), done);
    };
    process.on("exit", () => {
      for (const call of this.#unfinished.keys()) this.#finish(call);
    });
  }

  writeLine(call: Call, line: string): void {
    this.#write(this.#marked(call, line));
  }

  #marked(call: Call, lines: string): string {
    if (lines === "") return "";
    const mark = `${this.start} ${call.id ?? "-"}] `;
    if (lines.indexOf("\n") === lines.length - 1) return mark + lines;
    return `${mark}${lines.slice(0, -1).split("\n").join(`\n${mark}`)}\n`;
  }

  #wholeLines(call: Call, chunk: string | Uint8Array): string {
    let held = this.#unfinished.size > 0 ? this.#unfinished.get(call) : undefined;
    if (!held && typeof chunk === "string" && chunk.endsWith("\n")) return chunk;
    if (!held) {
      held = { text: "", decoder: new StringDecoder() };
      this.#unfinished.set(call, held);
      this.#finishWith(call);
    }
    let text = held.text + (typeof chunk === "string" ? chunk : held.decoder.write(chunk));
    if (text.length - text.lastIndexOf("\n") > LONGEST_HELD) text += "\n";
    const end = text.lastIndexOf("\n") + 1;
    held.text = text.slice(end);
    if (end > 0) clearTimeout(held.timer);
    if (end > 0 || !held.timer)
      held.timer = held.text ? setTimeout(() => this.#passOn(call), HELD_MS).unref() : undefined;
    return text.slice(0, end);
  }

  #passOn(call: Call): void {
    const held = this.#unfinished.get(call);
    if (!held) return;
    this.writeLine(call, `${held.text}\n`);
    Object.assign(held, { text: "", timer: undefined });
  }

  #finishWith(call: Call): void {
    const finish = (): void => this.#finish(call);
    if (!call.beforeEnd(finish)) setImmediate(finish);
  }

  #finish(call: Call): void {
    const held = this.#unfinished.get(call);
    this.#unfinished.delete(call);
    clearTimeout(held?.timer);
    const rest = held && held.text + held.decoder.end();
    if (rest) this.writeLine(call, `${rest}\n`);
  }
}

/** Nothing for what Node would refuse. */
function chunkOf([chunk, encoding]: unknown[]): string | Uint8Array | undefined {
  if (typeof chunk !== "string") return chunk instanceof Uint8Array ? chunk : undefined;
  return typeof encoding === "string" ? Buffer.from(chunk, encoding as BufferEncoding) : chunk;
}

/** Loggers such as pino write to a descriptor. Only a single line is marked, since a batch may hold those of other calls. */
function markDescriptors(streams: Record<number, MarkedStream>): void {
  const { writeSync } = fs;
  fs.writeSync = (descriptor: number, text: unknown, ...rest: unknown[]) => {
    const stream = streams[descriptor];
    const call = stream && currentCall();
    if (!call || typeof text !== "string" || text === "" || text.indexOf("\n") !== text.length - 1)
      return Reflect.apply(writeSync, fs, [descriptor, text, ...rest]);
    stream.writeLine(call, text);
    return Buffer.byteLength(text);
  };
  syncBuiltinESMExports();
}
