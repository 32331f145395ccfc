import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { Server } from "#test/server.ts";
import { diceOf, isFull, report } from "./form.ts";
import { descriptors, fifths, residentMb } from "./gauges.ts";
import { ABSENT, belongingsOf, deploy, type Subject, subjectsOf } from "./subject.ts";

/** The same load warms the server up first, since its compiler, its allocator and its caches grow for a while. */
const [TENANTS, WARM_UP_MS, DURATION_MS] = isFull ? [20, 180_000, 300_000] : [3, 0, 4000];
const CALLERS = 2;
/** How far the last fifth of the run may lie above the first. */
const FLAT = 1.1;

/** Changes one function at random while others call it, and knows what each call may be answered. */
class Churn {
  readonly counts = { creates: 0, updates: 0, deletes: 0, calls: 0 };
  readonly faults: string[] = [];
  #live = ABSENT;
  #issued = 0;
  /** No call that begins now may get an earlier version. */
  #oldestAllowed = 1;
  /** Changes whenever a removal begins, and is missing while the function need not exist. */
  #life?: symbol;

  constructor(
    readonly subject: Subject,
    private readonly dice: () => number,
  ) {}

  async run(until: number) {
    const repeat = async (step: () => Promise<void>, longestPauseMs: number, dice = Math.random) => {
      while (Date.now() < until) {
        await step().catch((error) => this.faults.push(String(error)));
        await Bun.sleep(dice() * longestPauseMs);
      }
    };
    const change = () => this.#change(this.#live !== ABSENT && this.dice() < 0.25);
    const callers = Array.from({ length: CALLERS }, () => repeat(() => this.#call(), 200));
    await Promise.all([repeat(change, 500, this.dice), ...callers]);
    if (this.#live !== ABSENT) await this.#change(true);
  }

  async #change(isRemoval: boolean) {
    const [from, to] = [this.#live, isRemoval ? ABSENT : ++this.#issued];
    if (isRemoval) this.#life = undefined;
    await deploy(this.subject, from, to, this.dice() < 0.1);
    this.#live = to;
    this.#oldestAllowed = isRemoval ? this.#issued + 1 : to;
    if (isRemoval) this.counts.deletes++;
    else this.counts[from === ABSENT ? "creates" : "updates"]++;
    if (!isRemoval) this.#life ??= Symbol();
    await this.#call();
  }

  async #call() {
    const [life, oldestAllowed] = [this.#life, this.#oldestAllowed];
    this.counts.calls++;
    const version = await this.subject.answering();
    const isRight = version === ABSENT ? !life || life !== this.#life : version >= oldestAllowed;
    if (!isRight)
      throw new Error(`${this.subject} answered as v${version}, after v${oldestAllowed} was live`);
  }
}

test(`${TENANTS} tenants that create, update, call and delete at once get right answers, and leave nothing`, async () => {
  await using server = await new Server().start();
  const tenants = await Promise.all(Array.from({ length: TENANTS }, (_, n) => server.tenant(`tenant-${n}`)));
  const subjects = (await Promise.all(tenants.map(subjectsOf))).flat();
  const churns = subjects.map((subject) => new Churn(subject, diceOf(String(subject))));
  const runFolders = () => readdirSync(join(server.dataDirectory, "run")).length;
  const before = { descriptors: descriptors(server.pid), folders: runFolders() };

  const until = Date.now() + WARM_UP_MS + DURATION_MS;
  const running = Promise.allSettled(churns.map((churn) => churn.run(until)));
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
