// Reads the marks with which an adapter says whose output it passes on. `languages/adapter.ts` has their format.
import type { LogLine } from "#history/history.ts";

type Stream = LogLine["stream"];

export type OutputLine = Pick<LogLine, "stream" | "line" | "requestId" | "version">;

// biome-ignore lint/suspicious/noControlCharactersInRegex: A mark starts with a record separator.
const MARK = /\x1e\[v(\d{0,9})\/(\w+)(?: (out|err) ([!-\\^-~]{1,200})(?: (begins|ends))?)?\] ?/g;

/** The output of one process, line by line. */
export class MarkedOutput {
  /** The call that is writing to each stream, in a runtime that marks where a call begins and ends. */
  readonly #writing: Partial<Record<Stream, string>> = {};

  /** Without the version's id, that of the first mark is taken, which an adapter prints before the code loads. */
  constructor(private readonly version: { id?: string; number?: number } = {}) {}

  /** Kubernetes merges the streams, so `stream` may be unknown. Unfinished output before a mark is a line of its own. */
  read(text: string, stream?: Stream): OutputLine[] {
    const mark = this.#markIn(text);
    if (!mark) return [this.#unmarked(text, stream)];

    const [whole, , , name, id, edge] = mark;
    const lines = mark.index > 0 ? [this.#unmarked(text.slice(0, mark.index), stream)] : [];
    const marked = name === "err" ? "stderr" : "stdout";
    const requestId = id === "-" ? undefined : id;
    if (edge) this.#writing[marked] = edge === "begins" ? requestId : undefined;
    else if (name) {
      const line = text.slice(mark.index + whole.length);
      lines.push({ stream: marked, line, requestId, version: this.version.number });
    }
    return lines;
  }

  #markIn(text: string): RegExpExecArray | undefined {
    // `matchAll` would copy the expression for every line.
    MARK.lastIndex = 0;
    for (let mark = MARK.exec(text); mark; mark = MARK.exec(text)) {
      const [, number, id] = mark;
      this.version.id ??= id;
      if (id !== this.version.id) continue;
      this.version.number ??= Number(number) || undefined;
      return mark;
    }
    return undefined;
  }

  #unmarked(line: string, stream?: Stream): OutputLine {
    const requestId = stream ? this.#writing[stream] : this.#onlyWriter();
    return { stream: stream ?? "stdout", line, requestId, version: this.version.number };
  }

  /** Merged streams keep no order between them, so one may still be at the call before. */
  #onlyWriter(): string | undefined {
    const { stdout, stderr } = this.#writing;
    return stdout && stderr && stdout !== stderr ? undefined : (stdout ?? stderr);
  }
}
