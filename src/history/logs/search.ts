import type { Statements } from "#history/database.ts";
import { type FunctionName, type LogFilter, levels, type StoredLine } from "#history/records.ts";
import { BLOCK, type BlockMatch, searchBlocks } from "./blocks.ts";
import { type IdRange, linesIn, linesWith, type NumberedLine } from "./lines.ts";
import { folded, searchableText } from "./text.ts";

/** A common word is found in the first few blocks, so a search begins with a small step. */
const FIRST_BLOCKS = 4;
const MOST_BLOCKS = 128;
const MOST_LINES = 250;

/** One search of a function's log. Each of its statements reads a bounded amount, so writes and other reads go on between them. */
export class Search {
  /** Set if it had to read many lines that are in no block. */
  lackedBlocks = false;
  readonly #found: NumberedLine[] = [];
  readonly #text: string;
  /** What has not been searched yet. */
  readonly #rest: IdRange;

  constructor(
    private readonly database: Statements,
    private readonly fn: FunctionName,
    private readonly filter: LogFilter,
    private readonly wanted: IdRange & { limit: number },
  ) {
    this.#text = folded(filter.text ?? "");
    this.#rest = { ...wanted };
  }

  /** Resolves to the first lines that pass the filter, in the range's direction. */
  async run(): Promise<NumberedLine[]> {
    for (let limit = FIRST_BLOCKS; !this.#isDone(); limit = Math.min(limit * 3, MOST_BLOCKS)) {
      const blocks = await searchBlocks(this.database, this.fn, this.filter, { ...this.#rest, limit });
      await this.#readBlocks(blocks);
      if (blocks.length < limit) await this.#readEveryLine(this.#rest);
    }
    return this.#found.slice(0, this.wanted.limit);
  }

  #isDone(): boolean {
    return this.#found.length >= this.wanted.limit || this.#rest.after >= this.#rest.last;
  }

  /** Pruning leaves gaps between blocks, and replicas may make blocks that overlap. */
  async #readBlocks(blocks: BlockMatch[]): Promise<void> {
    const rest = this.#rest;
    const pending: number[] = [];
    for (const { after, last, candidates } of blocks) {
      const gap = rest.isBackwards
        ? { ...rest, after: Math.max(rest.after, last) }
        : { ...rest, last: Math.min(rest.last, after) };
      if (gap.after < gap.last) {
        await this.#readCandidates(pending.splice(0));
        await this.#readEveryLine(gap);
      }
      const inRange = candidates.filter((id) => id > rest.after && id <= rest.last);
      pending.push(...(rest.isBackwards ? inRange.reverse() : inRange));
      this.#pass({ after, last });
    }
    await this.#readCandidates(pending);
  }

  async #readCandidates(ids: number[]): Promise<void> {
    const count = Math.min(this.wanted.limit, MOST_LINES);
    while (ids.length > 0 && this.#found.length < this.wanted.limit)
      this.#keepMatches(await linesWith(this.database, this.fn, ids.splice(0, count)));
  }

  async #readEveryLine(range: IdRange): Promise<void> {
    const left = { ...range };
    while (!this.#isDone()) {
      const lines = await linesIn(this.database, this.fn, left, MOST_LINES);
      this.#keepMatches(lines);
      if (lines.length >= BLOCK.lines) this.lackedBlocks = true;
      const edge = lines[MOST_LINES - 1]?.id;
      if (edge === undefined) break;
      if (left.isBackwards) left.last = edge - 1;
      else left.after = edge;
    }
    this.#pass(range);
  }

  #pass({ after, last }: Pick<IdRange, "after" | "last">): void {
    const rest = this.#rest;
    if (rest.isBackwards) rest.last = Math.min(rest.last, after);
    else rest.after = Math.max(rest.after, last);
  }

  #keepMatches(lines: NumberedLine[]): void {
    this.#found.push(...lines.filter(({ line }) => this.#matches(line)));
  }

  /** This decides, and no SQL does, so both databases give the same answer. */
  #matches(line: StoredLine): boolean {
    const { requestId, version, level, stream, since = 0, until = Infinity } = this.filter;
    return (
      line.time >= since &&
      line.time < until &&
      (requestId === undefined || line.requestId === requestId) &&
      (version === undefined || line.version === version) &&
      (stream === undefined || line.stream === stream) &&
      (level === undefined ||
        (line.level !== undefined && levels.indexOf(line.level) >= levels.indexOf(level))) &&
      (this.#text === "" || searchableText(line.line).includes(this.#text))
    );
  }
}
