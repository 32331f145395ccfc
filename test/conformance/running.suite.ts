import { describe, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Stack } from "./stack.ts";

/** Remembers the last call of a timer. Its one pod takes all calls, so any caller can ask. */
const TICKS = `let last = null;
module.exports = async ({ request: { method, url, headers } }) => {
  const timer = headers["x-fission-timer-name"];
  if (timer) last = { method, url, timer };
  return { status: 200, body: { last } };
};`;

const SLOW = `module.exports = async ({ request }) => {
  if (request.query.hang) await new Promise((resolve) => setTimeout(resolve, 20_000));
  return { status: 200, body: "in time" };
};`;

export function timers(stack: Stack) {
  const fn = { concurrency: 1, requests_per_pod: 100 };
  const ticks = stack.plain("ticks", { code: { "index.js": TICKS }, entrypoint: "index", fn });
  stack.resource("time_trigger", "ticks", {
    function: ticks,
    cron: "*/2 * * * * *",
    method: "PUT",
    subpath: "/tick",
  });
  stack.simple("scheduled", { "index.js": TICKS }, { schedule: "@every 2s", max_scale: 1 });

  describe("timers", () => {
    test("a time trigger calls with its method, subpath and name", async () => {
      const last = { method: "PUT", url: "/tick", timer: stack.name("ticks") };
      await eventually(async () => expect(await stack.json("/ticks")).toEqual({ last }));
    });

    test("a simple function's schedule posts to /", async () => {
      const last = { method: "POST", url: "/", timer: stack.name("scheduled-schedule") };
      await eventually(async () => expect(await stack.json("/scheduled")).toEqual({ last }));
    });
  });
}

export function failingCalls(stack: Stack) {
  stack.plain("slow", { code: { "index.js": SLOW }, entrypoint: "index", fn: { function_timeout: 2 } });
  stack.plain("unloadable", {
    code: { "index.js": 'throw new Error("private words");' },
    entrypoint: "index",
    fn: { function_timeout: 3 },
  });

  describe("calls that fail", () => {
    test("a call past its timeout is a server error, and the next is served", async () => {
      const isServed = async () => expect(await stack.reply("/slow")).toEqual([200, "in time"]);
      // On a busy machine a cold start alone can outlast so short a timeout.
      await eventually(isServed);
      expect((await stack.reply("/slow?hang=1"))[0]).toBe(500);
      await eventually(isServed);
    });

    test("a plain function that does not load is a server error, which tells callers nothing", async () => {
      expect(await stack.reply("/unloadable")).toEqual([500, expect.not.stringMatching("private")]);
    });
  });
}
