import type { OutputStream } from "#backends/local/sandbox/child.ts";
import type { OutputLine } from "#invocation/marked-output.ts";
import type { ObjectKey } from "#store/store.ts";

export type OutputListener = (
  fn: ObjectKey & { version?: number; requestId?: string },
  stream: OutputStream,
  line: string,
) => void;

const MOST_KEPT_LINES = 1000;

/** Passes a process's lines on as those of its function. */
export class ProcessOutput {
  #kept?: OutputLine[];

  /** A candidate keeps its last lines, for the function that may take its process over. */
  constructor(
    private source: ObjectKey,
    private readonly listener: OutputListener | undefined,
    isCandidate: boolean,
  ) {
    if (isCandidate) this.#kept = [];
  }

  add(output: OutputLine): void {
    const { stream, line, version, requestId } = output;
    if (this.#kept && this.#kept.push(output) > MOST_KEPT_LINES) this.#kept.shift();
    this.listener?.({ ...this.source, version, requestId }, stream, line);
  }

  redirect(source: ObjectKey): void {
    const kept = this.#kept ?? [];
    this.#kept = undefined;
    this.source = source;
    for (const line of kept) this.add(line);
  }
}
