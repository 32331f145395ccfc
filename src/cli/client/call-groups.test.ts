import { expect, test } from "bun:test";
import { groupByCall } from "./call-groups.ts";

const time = (ms: number) => new Date(1e12 + ms).toISOString();

/** Takes each attempt's start and duration, and gives each group as its attempt and its lines' times. */
function grouped(spans: number[][], times: number[]) {
  const calls = spans.map(([start, duration_ms], index) => ({
    time: time(start),
    duration_ms,
    attempt: index + 1,
  }));
  const lines = times.map((ms) => ({ time: time(ms), line: ms }));
  return groupByCall(calls.reverse(), lines).map(
    ({ call, lines }) => `${call?.attempt ?? "-"}:${lines.map(({ line }) => line)}`,
  );
}

test("a line goes with the attempt that was running, even if the next follows at once", () => {
  expect(
    grouped(
      [
        [0, 10],
        [11, 10],
        [30, 5],
      ],
      [0, 10, 11, 21],
    ),
  ).toEqual(["1:0,10", "2:11,21", "3:"]);
});

test("clocks may differ a little either way", () => {
  expect(
    grouped(
      [
        [0, 10],
        [1000, 10],
      ],
      [-100, 110, 900, 1110],
    ),
  ).toEqual(["1:-100,110", "2:900,1110"]);
});

test("lines of an attempt that is lost or still running go with no other", () => {
  expect(grouped([[1000, 10]], [0, 1005, 2000])).toEqual(["-:0", "1:1005", "-:2000"]);
  expect(grouped([], [0])).toEqual(["-:0"]);
});
