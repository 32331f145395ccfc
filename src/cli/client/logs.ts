// `sless logs`: a function's lines, or its calls with their lines under them.

import { tell } from "#cli/output.ts";
import type { Level } from "#history/records.ts";
import { pause } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { stopSignal } from "#support/signals.ts";
import { type Call, type CallGroup, groupByCall, spanOf } from "./call-groups.ts";
import { type ClientOptions, connect } from "./console-client.ts";
import { FULL_PAGE, FunctionLog } from "./function-log.ts";
import { GroupPrinter, textOf } from "./log-output.ts";
import { print } from "./terminal.ts";

export interface LogOptions extends ClientOptions {
  follow?: boolean;
  lines?: number;
  failed?: boolean;
  request?: string;
  grep?: string;
  level?: Level;
  since?: string;
  until?: string;
  version?: number;
}

const FOLLOW_LINES_MS = 500;
/** Calls are searched again each time, which costs the server more. */
const FOLLOW_CALLS_MS = 1500;
/** How long before and after a failed call its request's lines are looked for. */
const AROUND_MS = 60_000;

export async function logs(name: string, options: LogOptions): Promise<void> {
  const log = new FunctionLog(await connect(options), name);
  if (options.failed) return printFailures(log, options);
  if (options.request !== undefined) return printRequest(log, options.request, options);
  return printLines(log, options);
}

async function printLines(log: FunctionLog, options: LogOptions): Promise<void> {
  const { grep: q, level, since, until, version, lines: limit = 100 } = options;
  const filter = { q, level, since, until, version };
  // After a search, the next step is `--request`.
  const showsIds = q !== undefined || level !== undefined;
  let after: string | undefined;
  for await (const _ of rounds(options, FOLLOW_LINES_MS)) {
    for (let isFull = true; isFull; ) {
      const page = await log.page({ ...filter, after, limit: after ? FULL_PAGE : limit });
      for (const line of page.items) print(options, line, textOf(line, showsIds));
      isFull = after !== undefined && page.items.length === FULL_PAGE;
      after = page.newest ?? after;
    }
  }
}

async function printRequest(log: FunctionLog, request_id: string, options: LogOptions): Promise<void> {
  const { grep: q, level, since, until, version, lines: limit } = options;
  const filter = { request_id, since, until, version };
  const printer = new GroupPrinter(options);
  let after: string | undefined;
  for await (const _ of rounds(options, FOLLOW_CALLS_MS)) {
    // Calls are read first, since a call's lines are stored before it is.
    const calls = await log.calls(filter);
    const query = { ...filter, q, level, after };
    const { items, newest } = await (limit === undefined || after
      ? log.lines(query)
      : log.page({ ...query, limit }));
    after = newest ?? after;
    if (!options.follow && calls.length + items.length === 0)
      throw new Problem(
        "not_found",
        `Nothing was found for the request ${request_id}. It may not have begun, be another function's, or be older than the history.`,
      );
    for (const group of groupByCall(calls, items)) printer.print(group);
  }
}

async function printFailures(log: FunctionLog, options: LogOptions): Promise<void> {
  const { request: request_id, since, until, version, lines: limit = 10 } = options;
  const filter = {
    failed: "true",
    request_id,
    since,
    until,
    version,
    limit: options.follow ? FULL_PAGE : limit,
  };
  const printer = new GroupPrinter(options);
  let known: Set<string> | undefined;
  const isKnown = (call: Call): boolean => known?.has(JSON.stringify(call)) ?? false;
  for await (const _ of rounds(options, FOLLOW_CALLS_MS)) {
    // Calls are listed by their start, so one that has just timed out may be far down the list.
    const calls = await log.calls(filter, (page) => !known || page.some(isKnown));
    if (calls.length === 0 && !options.follow && !options.json) tell("No failed call was found.");
    const news = known ? calls.filter((call) => !isKnown(call)) : calls.slice(0, limit);
    for (const call of news.reverse())
      for (const group of await groupsOf(log, call, options)) printer.print(group);
    known = new Set(calls.map((call) => JSON.stringify(call)));
  }
}

/** One call with its lines, and what its request wrote between it and the next. */
async function groupsOf(log: FunctionLog, call: Call, { grep: q, level }: LogOptions): Promise<CallGroup[]> {
  if (!call.request_id) return [{ call, lines: [] }];
  const { start, end } = spanOf(call);
  const [since, until] = [start - AROUND_MS, end + AROUND_MS].map((time) => new Date(time).toISOString());
  const filter = { request_id: call.request_id, since, until };
  const others = (await log.calls(filter)).filter((other) => !Bun.deepEquals(other, call));
  const groups = groupByCall([call, ...others], (await log.lines({ ...filter, q, level })).items);
  const index = groups.findIndex((group) => group.call === call);
  // With no other call, all the lines are this one's, however far apart the clocks are.
  if (others.length === 0) return groups;
  return groups.slice(index, groups[index + 1]?.call ? index + 1 : index + 2);
}

/** One round or, when following, one after each pause until Ctrl-C or the time of `--until`. */
async function* rounds({ follow, until }: LogOptions, pauseMs: number): AsyncGenerator<void> {
  if (!follow) return yield;
  const stopping = stopSignal();
  for (let isLast = false; !isLast && !stopping.aborted; ) {
    isLast = until !== undefined && Date.now() > Date.parse(until) + pauseMs;
    yield;
    if (!isLast) await pause(pauseMs, stopping).catch(() => {});
  }
}
