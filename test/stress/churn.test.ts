import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { Server } from "#test/server.ts";
import { Churn } from "./churn.ts";
import { diceOf, isFull, report } from "./form.ts";
import { descriptors, fifths, residentMb } from "./gauges.ts";
import { belongingsOf, subjectsOf } from "./subject.ts";

/** The same load warms the server up first, since its compiler, its allocator and its caches grow for a while. */
const [TENANTS, WARM_UP_MS, DURATION_MS] = isFull ? [20, 180_000, 300_000] : [3, 0, 4000];
/** How far the last fifth of the run may lie above the first. */
const FLAT = 1.1;

test(`${TENANTS} tenants that create, update, call and delete at once get right answers, and leave nothing`, async () => {
  await using server = await new Server().start();
  const tenants = await Promise.all(Array.from({ length: TENANTS }, (_, n) => server.tenant(`tenant-${n}`)));
  const subjects = (await Promise.all(tenants.map(subjectsOf))).flat();
  const churns = subjects.map((subject) => new Churn(subject, diceOf(String(subject))));
  const runFolders = () => readdirSync(join(server.dataDirectory, "run")).length;
  const before = { descriptors: descriptors(server.pid), folders: runFolders() };

  const until = Date.now() + WARM_UP_MS + DURATION_MS;
  const running = Promise.allSettled(churns.map((churn) => churn.run(() => Date.now() >= until)));
  await Bun.sleep(WARM_UP_MS);
  const samples = { memory: [], descriptors: [] };
  const sampler = setInterval(() => {
    samples.memory.push(residentMb(server.pid));
    samples.descriptors.push(descriptors(server.pid));
  }, DURATION_MS / 300);
  await Bun.sleep(DURATION_MS);
  clearInterval(sampler);
  const ends = await running;

  const faults = [...churns.flatMap(({ faults }) => faults), ...ends.flatMap(({ reason }) => reason ?? [])];
  const totals = Object.keys(churns[0].counts).map((kind) => [
    kind,
    churns.reduce((sum, { counts }) => sum + counts[kind], 0),
  ]);
  const memoryMb = fifths(samples.memory);
  const underLoad = { memoryMb, descriptors: fifths(samples.descriptors) };
  report("Churn", { ...Object.fromEntries(totals), faults: faults.length, ...underLoad });
  const complaints = server.log.split("\n").filter((line) => line.includes('"level":"error"'));
  expect([...faults.slice(0, 10), ...complaints.slice(0, 10)]).toEqual([]);
  expect((await Promise.all(tenants.map(belongingsOf))).flat()).toEqual([]);

  // At first the pool of warm processes may not have been full.
  await eventually(() => {
    expect(descriptors(server.pid)).toBeLessThanOrEqual(before.descriptors + 16);
    expect(runFolders()).toBeLessThanOrEqual(before.folders + 2);
  });
  report("Descriptors at rest", { before: before.descriptors, after: descriptors(server.pid) });
  if (isFull) expect(memoryMb[4]).toBeLessThanOrEqual(memoryMb[0] * FLAT);
});
