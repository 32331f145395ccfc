import type { z } from "zod";
import type { invocationQuery, logQuery } from "#api/history-queries.ts";
import { Problem } from "#support/problem.ts";
import type { Call, Line } from "./call-groups.ts";
import type { ConsoleClient } from "./console-client.ts";

export const FULL_PAGE = 1000;

type LineQuery = z.input<typeof logQuery>;

interface Lines {
  items: Line[];
  newest: string | null;
}

/** Reads one function's lines and calls from the server, page by page. */
export class FunctionLog {
  constructor(
    private readonly client: ConsoleClient,
    private readonly name: string,
  ) {}

  async page(query: LineQuery): Promise<Lines & { older: string | null }> {
    const page = await this.client.logs(this.name, query);
    const { limit, before, after, ...filter } = query;
    if (Object.values(filter).some((value) => value !== undefined)) requireSearch(page.items, "request_id");
    return page;
  }

  /** All that match, or all after the query's cursor, oldest first. */
  async lines(query: LineQuery): Promise<Lines> {
    let page = await this.page({ ...query, limit: FULL_PAGE });
    const all = { items: page.items, newest: page.newest };
    while (page.older) {
      page = await this.page({ ...query, limit: FULL_PAGE, before: page.older });
      all.items = [...page.items, ...all.items];
    }
    while (query.after && page.items.length === FULL_PAGE) {
      page = await this.page({ ...query, limit: FULL_PAGE, after: page.newest ?? undefined });
      all.items = [...all.items, ...page.items];
      all.newest = page.newest;
    }
    return all;
  }

  /** Newest first, up to the page that `isEnough`. */
  async calls(query: z.input<typeof invocationQuery>, isEnough?: (page: Call[]) => boolean): Promise<Call[]> {
    const calls: Call[] = [];
    let cursor: string | undefined;
    do {
      const { items, next } = await this.client.invocations(this.name, {
        limit: FULL_PAGE,
        ...query,
        cursor,
      });
      requireSearch(items, "attempt");
      calls.push(...items);
      cursor = isEnough?.(items) ? undefined : (next ?? undefined);
    } while (cursor);
    return calls;
  }
}

/** An earlier server ignores the filters and answers with everything. Its items lack the newer fields. */
function requireSearch(items: object[], field: string): void {
  if (items.some((item) => !(field in item)))
    throw new Problem(
      "conflict",
      "This server cannot search logs or calls. Ask its administrator to upgrade sless.",
    );
}
