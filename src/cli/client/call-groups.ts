// Tells which call wrote each line. The attempts of a request share its id, so only the time can tell.
import type { z } from "zod";
import type { invocationPage, logPage } from "#api/console/results.ts";

export type Call = z.infer<typeof invocationPage>["items"][number];
export type Line = z.infer<typeof logPage>["items"][number];

export interface CallGroup {
  /** Missing for lines of work after an answer, or of an attempt that is still running or was lost in a crash. */
  call?: Call;
  lines: Line[];
}

/** A line's time may come from another machine's clock than its call's, or be taken as the line is read. */
const SLACK_MS = 250;

export function spanOf(call: Call): { start: number; end: number } {
  const start = Date.parse(call.time);
  return { start, end: start + call.duration_ms };
}

/** Takes the calls and the lines of one request, and gives each call a group, oldest first. */
export function groupByCall(calls: Call[], lines: Line[]): CallGroup[] {
  const spans = calls
    .map((call) => ({ call, ...spanOf(call), lines: [] as Line[], later: [] as Line[] }))
    .sort((a, b) => a.start - b.start);
  const earlier: Line[] = [];
  for (const line of lines) {
    const time = Date.parse(line.time);
    const index = spans.findLastIndex(({ start }) => start <= time);
    const [begun, next] = [spans[index], spans[index + 1]];
    const [since, until] = [time - (begun?.end ?? -Infinity), (next?.start ?? Infinity) - time];
    const nearest = since <= until ? begun : next;
    if (nearest && Math.min(since, until) <= SLACK_MS) nearest.lines.push(line);
    else (begun?.later ?? earlier).push(line);
  }
  const groups = spans.flatMap(({ call, lines, later }): CallGroup[] => [{ call, lines }, { lines: later }]);
  return [{ lines: earlier }, ...groups].filter((group: CallGroup) => group.call || group.lines.length > 0);
}
