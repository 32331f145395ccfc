import { expect, test } from "bun:test";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { FairSlots } from "./fair-slots.ts";

/** Each piece of work is named after its tenant's letter, and runs until it is ended. */
function slotsOf(count: number) {
  const slots = new FairSlots(count);
  const running = new Map<string, () => void>();
  const waited: string[] = [];
  return {
    running,
    waited,
    add(name: string, signal?: AbortSignal) {
      const work = () => new Promise<void>((resolve) => running.set(name, resolve));
      return slots.run(name[0], work, { signal, onWait: async () => waited.push(name) });
    },
    async end(name: string) {
      running.get(name)?.();
      running.delete(name);
      await setImmediate();
    },
    names: () => setImmediate().then(() => [...running.keys()]),
  };
}

test("a flood takes half, and tenants who come later still start at once", async () => {
  const { add, names, waited } = slotsOf(4);
  for (const name of ["a1", "a2", "a3", "a4", "b1", "b2", "c1", "d1"]) void add(name);
  expect(await names()).toEqual(["a1", "a2", "b1", "c1"]);
  expect(waited).toEqual(["a3", "a4", "b2", "d1"]);
});

test("with one slot, tenants take turns", async () => {
  const { add, end, names } = slotsOf(1);
  for (const name of ["a1", "a2", "a3", "a4", "b1", "b2", "c1"]) void add(name);
  const order: string[] = [];
  for (let [name] = await names(); name; [name] = await names()) {
    order.push(name);
    await end(name);
  }
  expect(order).toEqual(["a1", "a2", "b1", "c1", "a3", "b2", "a4"]);
});

test("a wait that is given up, and work that fails, leave no slot taken", async () => {
  const { add, end, names } = slotsOf(1);
  const leaving = new AbortController();
  void add("a1");
  const left = add("b1", leaving.signal);
  void add("c1");
  leaving.abort(new Error("left"));
  await expect(left).rejects.toThrow("left");
  await end("a1");
  expect(await names()).toEqual(["c1"]);

  const slots = new FairSlots(1);
  await expect(slots.run("a", () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  expect(await slots.run("a", async () => "ran")).toBe("ran");
});

test("no share is passed, no tenant waits idle beside a free slot, and all work runs", async () => {
  const steps = fc.array(fc.oneof(fc.constantFrom("a", "b", "c"), fc.nat()), { maxLength: 30 });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 6 }), steps, async (count, actions) => {
    const { add, end, names } = slotsOf(count);
    const unfinished = new Set<string>();
    const finish = (name: string) => unfinished.delete(name) && end(name);
    for (const [index, action] of actions.entries()) {
      const before = await names();
      if (typeof action === "number") await finish(before[action % before.length]);
      else unfinished.add(action + index) && void add(action + index);
      const running = await names();
      expect(running.length).toBeLessThanOrEqual(count);
      for (const [tenant] of unfinished) {
        const held = running.filter((name) => name[0] === tenant).length;
        expect(held).toBeLessThanOrEqual(Math.ceil(count / 2));
        expect(held > 0 || running.length === count).toBe(true);
      }
    }
    for (let [name] = await names(); name; [name] = await names()) await finish(name);
    expect([...unfinished]).toEqual([]);
  });
  await fc.assert(property, { seed: 19, numRuns: 100 });
});
