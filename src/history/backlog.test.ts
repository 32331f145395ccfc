import { expect, test } from "bun:test";
import { Backlog } from "./backlog.ts";
import { logEntry } from "./entry.ts";
import { line } from "./history.suite.ts";

test("many floods stay bounded, and a quiet tenant is kept and written within one round", () => {
  const backlog = new Backlog();
  const long = "x".repeat(16_000);
  for (let index = 0; index < 20_000; index++)
    backlog.add(logEntry(line(long, { namespace: `loud${index % 40}` })));
  const quiet = logEntry(line("hello"));
  backlog.add(quiet);

  const all = [];
  while (backlog.oldestMark() < Infinity) all.push(...backlog.take(64_000).entries);
  expect(all.indexOf(quiet)).toBeWithin(0, 40 * 4 + 1);
  expect(all.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(50 << 20);
});
