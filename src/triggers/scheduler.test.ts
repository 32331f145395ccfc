// The scheduler over a real store, history and invoker, with a clock that the test sets.
import { afterEach, expect, setSystemTime, test } from "bun:test";
import { join } from "node:path";
import { History } from "#history/history.ts";
import { Invoker } from "#invocation/invoker.ts";
import { Throttle } from "#invocation/throttle.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { causes } from "./schedule-plan.ts";
import { ScheduleStates } from "./schedule-states.ts";
import { Scheduler } from "./scheduler.ts";

const at = (time: string) => `2030-01-01T${time}.000Z`;
const key = { namespace: "n", name: "t" };
const hourly = { key, function: "f", cron: "0 * * * *", since: at("10:10:00"), after: at("11:30:00") };

afterEach(() => setSystemTime());

async function startPlatform() {
  const folder = scratchDirectory();
  const store = new SqliteStore(join(folder, "objects.db"));
  const history = await History.open(join(folder, "history.db"), {
    retentionDays: 1,
    auditDays: 1,
    maxBytesPerTenant: 2 ** 24,
    log: silentLog,
  });
  const throttle = new Throttle({ rate: 0, concurrency: 1 });
  const fn = { expiry: Infinity, memoryMb: 1, isOff: false };
  const platform = {
    ...{ store, history, throttle, fn, calls: 0, isSuspended: false },
    answer: async (_: AbortSignal) => new Response(),
    /** Oldest first. */
    async records() {
      const { items } = await history.invocations({ ...key, name: "f" }, { limit: 100 });
      return items
        .reverse()
        .map(({ skipped, error, status }) => (skipped ? `skip: ${error}` : (error ?? status)));
    },
    /** A new leader. `changes` stand in for parts of it that fail. */
    lead(changes: object = {}) {
      const life = new AbortController();
      const shared = {
        functions: { get: () => fn },
        isSuspended: () => platform.isSuspended,
        record: (invocation) => history.record(invocation),
      };
      const call = async (_, { signal }) => {
        platform.calls++;
        return { response: await platform.answer(signal) };
      };
      const scheduler = new Scheduler({
        ...{ ...shared, history, signal: life.signal, log: silentLog, drainMs: () => 0 },
        invoker: new Invoker({ ...shared, throttle, runner: { call } }),
        states: new ScheduleStates(store, "home", "test"),
        ...changes,
      });
      return Object.assign(scheduler, {
        at(time: string, changed: object = {}) {
          setSystemTime(new Date(at(time)));
          return scheduler.keep({ ...hourly, ...changed });
        },
        end() {
          life.abort();
          return scheduler.stop();
        },
      });
    },
    async [Symbol.asyncDispose]() {
      await history.close();
      store.close();
    },
  };
  return platform;
}

const never = () => new Promise<never>(() => {});

test.each([
  ["keeps an interval's rhythm", { cron: "@every 1h" }, [], 9.5],
  ["makes up for a time just missed", {}, [200], 59.5],
  ["repeats no call", { after: at("12:00:00") }, [], 59.5],
  ["starts a new schedule at present", { after: undefined }, [], 59.5],
  ["records a time long past", { cron: "45 * * * *" }, [`skip: ${causes.down}`], 44.5],
])("a first leader at 12:00:30 %s", async (_, changed, records, minutesToNext) => {
  await using platform = await startPlatform();
  const leader = platform.lead();
  expect((await leader.at("12:00:30", changed)).againInMs).toBe(minutesToNext * 60_000);
  await leader.idle();
  expect(await platform.records()).toEqual(records);
});

test("of two leaders that both find a time due, one calls", async () => {
  await using platform = await startPlatform();
  const leaders = [platform.lead(), platform.lead()];
  for (const leader of leaders) await leader.at("11:59:00");
  await leaders[0].at("12:00:00");
  await leaders[0].idle();
  await expect(leaders[1].at("12:00:00")).rejects.toMatchObject({ code: "conflict" });
  await leaders[1].at("12:00:01");
  await leaders[1].idle();
  expect(await platform.records()).toEqual([200]);
});

test.each([
  ["during the call", { invoker: { call: never } }, `skip: ${causes.lost}`],
  ["once the call was recorded", { history: { flush: never } }, 200],
])("after a crash %s, the time has one record and no second call", async (_, hang, record) => {
  await using platform = await startPlatform();
  await platform.lead(hang).at("12:00:00");
  await Bun.sleep(0);
  const calls = platform.calls;
  for (const leader of [platform.lead(), platform.lead()]) {
    await leader.at("12:00:10");
    await leader.idle();
  }
  expect([platform.calls, await platform.records()]).toEqual([calls, [record]]);
});

test("a time whose note was stored, though the answer was lost, is recorded and not called", async () => {
  await using platform = await startPlatform();
  const leader = platform.lead();
  await leader.at("11:59:00");
  const update = platform.store.update;
  platform.store.update = async (...write) => {
    platform.store.update = update;
    await platform.store.update(...write);
    throw new Error("Away.");
  };
  await expect(leader.at("12:00:00")).rejects.toThrow("Away.");
  expect((await leader.at("12:00:01")).lastRun).toBeUndefined();
  await leader.idle();
  expect([platform.calls, await platform.records()]).toEqual([0, [`skip: ${causes.lost}`]]);
});

test("calls go on while the history's database is away", async () => {
  await using platform = await startPlatform();
  const leader = platform.lead({ history: { flush: () => Promise.reject(new Error("Away.")) } });
  for (const time of ["12:00:00", "13:00:00"]) {
    await leader.at(time);
    await leader.idle();
  }
  expect(await platform.records()).toEqual([200, 200]);
});

test("at the tenant's limit a run waits, ahead of other callers, and counts only once it has begun", async () => {
  await using platform = await startPlatform();
  const leader = platform.lead();
  const leave = platform.throttle.enter("n");
  await leader.at("12:00:00");
  expect((await leader.at("13:00:00")).lastRun).toBeUndefined();
  setSystemTime(new Date(at("13:00:05")));
  leave();
  expect(() => platform.throttle.enter("n")).toThrow("SLESS_CONCURRENCY_LIMIT");
  await leader.idle();
  expect((await leader.at("13:00:06")).lastRun).toBe(at("12:00:00"));
  expect(await platform.records()).toEqual([`skip: ${causes.waiting}`, 200]);
});

test.each([
  ["suspended", (platform) => Object.assign(platform, { isSuspended: true })],
  ["off", ({ fn }) => Object.assign(fn, { isOff: true })],
  ["expired", ({ fn }) => Object.assign(fn, { expiry: 1 })],
  ["removed", (_, leader) => leader.drop(key)],
  ["stopped", (_, leader) => leader.end()],
])("a run that waits is skipped for the cause %s, and keeps no place", async (cause, change) => {
  await using platform = await startPlatform();
  const leader = platform.lead();
  const leave = platform.throttle.enter("n");
  await leader.at("12:00:00");
  await change(platform, leader);
  leave();
  await leader.idle();
  expect([platform.calls, await platform.records()]).toEqual([0, [`skip: ${causes[cause]}`]]);
  platform.throttle.enter("n");
});

test("a shutdown lets a call end, or else cuts it off and says so", async () => {
  await using platform = await startPlatform();
  const answer = Promise.withResolvers<Response>();
  platform.answer = (signal) =>
    new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      if (platform.calls === 1) resolve(answer.promise);
    });
  for (const [time, drainMs] of [
    ["12:00:00", 60_000],
    ["13:00:00", 0],
  ] as const) {
    const [leader, calls] = [platform.lead({ drainMs: () => drainMs }), platform.calls];
    await leader.at(time);
    await eventually(() => expect(platform.calls).toBe(calls + 1));
    const ended = leader.end();
    answer.resolve(new Response());
    await ended;
  }
  expect(await platform.records()).toEqual([200, "The platform stopped or changed leader during this call."]);
});

test("an edit accounts for the old schedule's times, and a removal for those held back, and leaves no state", async () => {
  await using platform = await startPlatform();
  const leader = platform.lead();
  await leader.at("11:59:00");
  platform.isSuspended = true;
  for (const time of ["12:30:00", "12:30:01", "12:30:02", "12:30:03"])
    await leader.at(time, { cron: "* * * * * *", after: at("12:30:00") });
  await leader.drop(key);
  await leader.idle();
  expect(await platform.records()).toEqual([
    `skip: ${causes.down}`,
    `skip: ${causes.suspended}`,
    `skip: ${causes.suspended} 2 times were skipped, from ${at("12:30:02")} to ${at("12:30:03")}.`,
  ]);
  expect(await platform.history.counters("n")).toMatchObject([{ skipped: 4, calls: 0 }]);
  expect(await platform.lead().keys()).toEqual([]);
});
