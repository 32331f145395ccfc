import { afterAll, beforeAll, expect, test } from "bun:test";
import { Functions, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { type Bench, handler, startBench } from "#backends/local/engine.suite.ts";
import { annotations } from "#store/labels.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";

const output: string[] = [];
/** The triggers that fired, as the injected runner saw them. */
const fired: string[] = [];
let bench: Bench;

beforeAll(async () => {
  bench = await startBench({
    onOutput: (_fn, _stream, line) => output.push(line),
    timerRunner: (engine) => ({
      call(target, call) {
        fired.push(`${call.trigger.type} ${call.trigger.name}`);
        return engine.call(target, call);
      },
    }),
  });
  const code = handler(`const timer = request.get("x-fission-timer-name");
    console.log([timer, request.method, request.url].join(" "));
    await sleep(Number(request.query.ms ?? 0));
    console.log(timer + " ended");
    return { status: 200, body: "" };`);
  await bench.deploy("log", code, { requestsPerPod: 50 });
  await bench.deploy("expired", code);
  await modify(bench.store, Functions, bench.key("expired"), ({ metadata }) => {
    metadata.annotations = { [annotations.expiresAt]: new Date(1000).toISOString() };
  });
  await timer("clock");
});
afterAll(() => bench.stop());

const timer = (name: string, spec: object = {}) =>
  bench.store.create(TimeTriggers, {
    metadata: bench.key(name),
    spec: { cron: "* * * * * *", functionref: { type: "name", name: "log" }, ...spec },
  });
const edit = (name: string, spec: object) =>
  modify(bench.store, TimeTriggers, bench.key(name), (trigger) => Object.assign(trigger.spec, spec));
const seen = (line: string) => eventually(() => expect(output).toContain(line));
const firings = (name: string) => fired.filter((line) => line === `timer ${name}`).length;

/** Lets time pass in which a trigger that runs every second would have fired. */
async function twoTicks() {
  const before = firings("clock");
  await eventually(() => expect(firings("clock")).toBeGreaterThanOrEqual(before + 2));
}

test.concurrent("a trigger follows its edits, and stops when deleted", async () => {
  await timer("edited", { cron: "@yearly" });
  await edit("edited", { cron: "@every 1s" });
  await seen("edited POST /");
  await edit("edited", { method: "PUT", subpath: "/a b?c=d" });
  await seen("edited PUT /a%20b?c=d");
  await bench.store.delete(TimeTriggers, bench.key("edited"));
  await Bun.sleep(0);
  const before = firings("edited");
  await twoTicks();
  expect(firings("edited")).toBe(before);
});

test.concurrent("a slow call is never overlapped by the next", async () => {
  await timer("slow", { subpath: "/?ms=1500" });
  const lines = () => output.filter((line) => line.startsWith("slow "));
  await eventually(() => expect(lines().length).toBeGreaterThanOrEqual(3));
  expect(lines().slice(0, 3)).toEqual(["slow POST /?ms=1500", "slow ended", "slow POST /?ms=1500"]);
});

test.concurrent("a function that comes after its trigger is called", async () => {
  await timer("early", { functionref: { type: "name", name: "late" } });
  await eventually(() => expect(firings("early")).toBeGreaterThan(0));
  await bench.deploy("late", handler("console.log('late ran'); return { status: 204 }"));
  await seen("late ran");
});

test.concurrent("far-off, impossible and unreadable schedules, and expired functions, get no call", async () => {
  // Further off than a JavaScript timer can wait, which would make it fire at once.
  await timer("far", { cron: "@every 9000h" });
  await timer("never", { cron: "0 0 30 2 *" });
  await timer("unreadable", { cron: "61 * * * *" });
  await timer("gone", { functionref: { type: "name", name: "expired" } });
  await twoTicks();
  expect(["far", "never", "unreadable", "gone"].map(firings)).toEqual([0, 0, 0, 0]);
});
