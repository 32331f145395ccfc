import type { Statements } from "#history/database.ts";
import { storedRequestId } from "#history/entry.ts";
import { decodeCursor, END, encodeCursor, pageSize } from "#history/pages.ts";
import type { FunctionName, LogFilter, LogPage, LogQuery } from "#history/records.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Indexer } from "./indexer.ts";
import { type IdRange, lastLineId, linesIn, type NumberedLine } from "./lines.ts";
import { Search } from "./search.ts";

/** Lines are ordered by insertion, not by time, so that a client that follows the log also gets late lines. */
export class LogReader {
  constructor(
    private readonly database: Statements,
    private readonly indexer: Indexer,
  ) {}

  async read(fn: FunctionName, { limit: asked, before, after, ...filter }: LogQuery): Promise<LogPage> {
    if (before && after)
      throw new Problem("bad_request", aboutField("before and after", say("only_one_cursor")));
    const limit = pageSize(asked);
    const [end = END] = decodeCursor("before", before, 1);
    const [start = 0] = decodeCursor("after", after, 1);
    const range = { after: start, last: end - 1, isBackwards: !after };
    const { found, searchedTo = 0 } = await this.#find(fn, filter, { ...range, limit: limit + 1 });
    const lines = found.slice(0, limit);
    if (range.isBackwards) lines.reverse();
    const hasMore = found.length > limit;
    // A follower goes on from where the search ended, and not from its last match, or it would search the same lines again.
    const newest = Math.max(start, lines.at(-1)?.id ?? 0, after && hasMore ? 0 : searchedTo);
    return {
      items: lines.map(({ line }) => line),
      older: !after && hasMore && lines[0] ? encodeCursor(lines[0].id) : undefined,
      newest: encodeCursor(newest),
    };
  }

  async #find(
    fn: FunctionName,
    filter: LogFilter,
    range: IdRange & { limit: number },
  ): Promise<{ found: NumberedLine[]; searchedTo?: number }> {
    if (Object.values(filter).every((value) => value === undefined))
      return { found: await linesIn(this.database, fn, range, range.limit) };
    const last = Math.min(range.last, await lastLineId(this.database, fn));
    const stored = { ...filter, requestId: filter.requestId && storedRequestId(filter.requestId) };
    const search = new Search(this.database, fn, stored, { ...range, last });
    const found = await search.run();
    if (search.lackedBlocks) this.indexer.markDue(fn);
    return { found, searchedTo: last };
  }
}
