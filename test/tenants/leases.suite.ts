import { expect, test } from "bun:test";
import { Leases } from "#store/core-kinds.ts";
import { LeaseLock, leadWhile } from "#store/lease-lock.ts";
import { pause } from "#support/async.ts";
import { silentLog } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { eventually } from "#test/eventually.ts";
import { intercepted } from "./replica.ts";
import type { Setting } from "./tenants.suite.ts";

const options = { namespace: "sless", identity: "test", log: silentLog };

export function leasesSuite({ admin, store }: Setting) {
  const leases = async () => (await admin().list(Leases, { namespace: "sless" })).items;

  test("replicas take turns at a lock, which costs two requests and leaves nothing", async () => {
    const calls: string[] = [];
    const one = new LeaseLock(
      intercepted(store(), (method) => calls.push(method)),
      { ...options, durationSeconds: 300 },
    );
    const other = new LeaseLock(store(), options);
    await expect(one.run("a/Key", () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
    expect(calls).toEqual(["create", "delete"]);

    let count = 0;
    const increment = async () => {
      const read = count;
      await pause(10);
      count = read + 1;
    };
    await Promise.all([one, other, one, other, one, other].map((lock) => lock.run("count", increment)));
    expect(count).toBe(6);
    await one.run("busy", async () => {
      for (const lock of [one, other]) expect(await lock.tryRun("busy", async () => "ran")).toBeUndefined();
      expect(await other.tryRun("free", async () => "ran")).toBe("ran");
    });
    expect(await leases()).toEqual([]);
  });

  test("a lock is renewed while it is held, and taken over once its holder is silent, whatever its clock says", async () => {
    let isDead = false;
    const mortal = intercepted(store(), (method, _, lease) => {
      if (method === "update" && isDead) throw new Problem("unavailable", "Cut off.");
      if (lease.spec) lease.spec.renewTime = lease.spec.renewTime.replace(/^\d+/, "2996");
    });
    const other = new LeaseLock(store(), options);
    const takenOver = Promise.withResolvers();
    const oldHolder = new LeaseLock(mortal, { ...options, durationSeconds: 4 }).run(
      "deploy",
      () => takenOver.promise,
    );
    const versions = new Set();
    await eventually(() => expect(leases()).resolves.toHaveLength(1));
    // Seven versions span more than its duration.
    while (versions.size < 7) {
      expect(await other.tryRun("deploy", async () => "ran")).toBeUndefined();
      versions.add((await leases())[0].metadata.resourceVersion);
      await pause(200);
    }
    isDead = true;
    await other.run("deploy", async () => {
      takenOver.resolve();
      await oldHolder;
      expect(await leases()).toHaveLength(1);
    });
  });

  test("a holder that was cut off writes on only if no other replica has taken its lock", async () => {
    let isCutOff = false;
    let refused = 0;
    const fragile = intercepted(
      store(),
      () => isCutOff && ++refused && Promise.reject(new Error("Cut off.")),
    );
    const write = (name: string) =>
      store().create(Leases, { metadata: { namespace: "sless", name }, spec: {} });

    const challenge = Promise.withResolvers();
    const takenOver = challenge.promise.then(() =>
      new LeaseLock(store(), options).run("fenced", async () => {}),
    );

    await new LeaseLock(fragile, { ...options, durationSeconds: 2 }).run("fenced", async () => {
      isCutOff = true;
      await eventually(() => expect(refused).toBeGreaterThan(5));
      isCutOff = false;
      await write("unchallenged");

      isCutOff = true;
      challenge.resolve();
      await takenOver;
      isCutOff = false;
      await expect(write("late")).rejects.toThrow("another may have taken over");
    });
    expect((await leases()).map(({ metadata }) => metadata.name)).toEqual(["unchallenged"]);
    await admin().delete(Leases, { namespace: "sless", name: "unchallenged" });
  });

  test("one replica leads, stops when it is cut off, and hands over at shutdown", async () => {
    const events: string[] = [];
    let isCutOff = false;
    const stand = (identity: string, store, durationSeconds: number) => {
      const stop = new AbortController();
      const lead = { ...options, identity, durationSeconds, name: "leader", signal: stop.signal };
      const done = leadWhile(store, lead, async (leading) => {
        events.push(`${identity} leads`);
        await pause(600_000, leading).catch(() => events.push(`${identity} stops`));
      });
      return () => {
        stop.abort();
        return done;
      };
    };
    const fragile = intercepted(store(), () => isCutOff && Promise.reject(new Error("Cut off.")));
    const stopFirst = stand("first", fragile, 5);
    await eventually(() => expect(events).toEqual(["first leads"]));
    const stopSecond = stand("second", store(), 300);
    isCutOff = true;
    await eventually(() => expect(events).toEqual(["first leads", "first stops", "second leads"]));
    isCutOff = false;
    await stopSecond();
    await eventually(() => expect(events.slice(3)).toEqual(["second stops", "first leads"]));
    await stopFirst();
    expect(await leases()).toEqual([]);
  });
}
