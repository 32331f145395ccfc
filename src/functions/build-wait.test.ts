import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { isTimeout } from "#support/problem.ts";
import { deployTimeout, waitReason } from "./build-wait.ts";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test("a deploy's timeout counts the time before and after a wait, and not the wait", () => {
  const key = { namespace: "acme", name: "f" };
  using timeout = deployTimeout({ key, signal: new AbortController().signal, timeoutMs: 1000, report() {} });
  timeout.report({ stage: "building" });
  jest.advanceTimersByTime(400);
  timeout.report({ stage: "waiting", reason: waitReason(4) });
  timeout.report({ warning: "This resumes nothing." });
  jest.advanceTimersByTime(60_000);
  timeout.report({ stage: "building" });
  jest.advanceTimersByTime(599);
  expect(timeout.signal.aborted).toBe(false);
  jest.advanceTimersByTime(2);
  expect(isTimeout(timeout.signal.reason)).toBe(true);
});
