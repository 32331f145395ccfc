import { afterEach, expect, setSystemTime, test } from "bun:test";
import { silentLog } from "#support/log.ts";
import { Scheduler } from "./scheduler.ts";

const at = (time: string) => `2030-01-01T${time}Z`;
const MINUTE = 60_000;

afterEach(() => setSystemTime());

test.each([
  ["keeps an interval's rhythm", "@every 1h", "11:10:00", { calls: 0, minutesToNext: 9.5 }],
  [
    "counts a first interval from the trigger's creation",
    "@every 6h",
    undefined,
    { calls: 0, minutesToNext: 239.5 },
  ],
  ["makes up for a time just missed", "0 * * * *", "11:00:00", { calls: 1, minutesToNext: 59.5 }],
  ["makes up for a first time just missed", "0 12 * * *", undefined, { calls: 1, minutesToNext: 1439.5 }],
  ["repeats no call", "0 * * * *", "12:00:00", { calls: 0, minutesToNext: 59.5 }],
  ["skips a time long past", "30 * * * *", "10:30:00", { calls: 0, minutesToNext: 29.5 }],
])("a new leader at 12:00:30 %s", async (_, schedule, last, expected) => {
  setSystemTime(new Date(at("12:00:30")));
  let calls = 0;
  const invoker = {
    async call() {
      calls++;
      return { response: new Response() };
    },
  };
  const schedules = new Scheduler({ invoker, signal: new AbortController().signal, log: silentLog });
  const next = await schedules.keep({
    key: { namespace: "n", name: "t" },
    function: "f",
    cron: schedule,
    since: at(last ?? "10:00:00"),
  });
  await schedules.idle();
  expect({ calls, minutesToNext: next.againInMs / MINUTE }).toEqual(expected);
});
