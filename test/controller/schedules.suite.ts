// Functions' own schedules on a cluster, beside a timer that fires whatever `cron` says, as Fission's does.
import { expect, test } from "bun:test";
import { TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { Leases } from "#store/core-kinds.ts";
import { annotations, labels } from "#store/labels.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { causes } from "#triggers/schedule-plan.ts";
import { flip } from "./background.suite.ts";
import type { ClusterInstallation } from "./installation.ts";

const EVERY_SECOND = "* * * * * *";

/** It hears each call of the function. Only the invoker gives a call an id. */
function startListener() {
  const calls: { timer: string; id?: string; time: number }[] = [];
  let held = Promise.withResolvers<void>();
  held.resolve();
  const server = Bun.serve({
    ...{ hostname: "127.0.0.1", port: 0, idleTimeout: 0 },
    async fetch(request) {
      calls.push({ ...(await request.json()), time: Date.now() });
      await held.promise;
      return new Response();
    },
  });
  const code = `module.exports = async ({ request }) => {
    const body = JSON.stringify({ timer: request.get("x-fission-timer-name"), id: request.get("x-request-id") });
    await fetch("${server.url}", { method: "POST", body });
    return { status: 200, body: "" };
  };`;
  return {
    deploy: (tenant, schedule: string) =>
      tenant.api("POST /functions", { name: "f", language: "nodejs", code, schedule }),
    callsBy: (name: string) => calls.filter(({ timer }) => timer === name),
    hold() {
      held = Promise.withResolvers();
      return held.resolve;
    },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}

export function schedulesSuite(installation: ClusterInstallation) {
  const { plane } = installation;
  const historyOf = async (tenant) =>
    (await tenant.api("GET /functions/f/invocations?limit=1000")).body.items;

  test("a plain trigger that is switched off is kept from Fission's timer, and is given back to it", async () => {
    const tenant = await installation.newTenant();
    await tenant.api("POST /auth");
    const [key, cron] = [tenant.key("plain"), "0 0 1 1 0"];
    await tenant.store.create(TimeTriggers, {
      metadata: key,
      spec: { cron, functionref: { type: "name", name: "f" } },
    });
    const cronIn = async (store) => (await store.get(TimeTriggers, key)).spec.cron;
    expect(await flip(tenant, "timetrigger/plain", false)).toMatchObject({ cron, history: "not_kept" });
    expect([await cronIn(plane.store), await cronIn(tenant.store)]).toEqual(["0 0 31 2 *", cron]);
    await flip(tenant, "timetrigger/plain", true);
    expect(await cronIn(plane.store)).toBe(cron);
  });

  test("a function's own trigger is taken over from Fission's timer with no double call, and a plain one is left to it", async () => {
    await using listener = startListener();
    const tenant = await installation.newTenant();
    const key = tenant.key("f-schedule");
    await listener.deploy(tenant, "0 0 29 2 *");
    const spec = { cron: EVERY_SECOND, functionref: { type: "name", name: "f" } };
    await tenant.store.create(TimeTriggers, { metadata: tenant.key("plain"), spec });
    await eventually(() => expect(listener.callsBy("plain")).not.toBeEmpty());

    // A namespace of no tenant's, as one that the provider reaches with a kubeconfig.
    const foreign = await plane.store.create(TimeTriggers, {
      metadata: { ...key, namespace: "default", labels: { [labels.function]: "f" } },
      spec: { ...spec, cron: "0 0 29 2 *" },
    });
    // This is how release 0.1.20 stored it.
    await modify(plane.store, TimeTriggers, key, (trigger) => {
      trigger.metadata.annotations = {};
      trigger.spec.cron = EVERY_SECOND;
    });
    const ours = () => listener.callsBy(key.name).filter(({ id }) => id);
    await eventually(() => expect(ours().length).toBeGreaterThanOrEqual(2));
    const { metadata } = await plane.store.get(TimeTriggers, key);
    const since = Date.parse(metadata.annotations[annotations.scheduleSince]);
    for (const { id, time } of listener.callsBy(key.name)) expect(time > since).toBe(id !== undefined);
    expect(listener.callsBy("plain").filter(({ id }) => id)).toEqual([]);
    expect(new Set((await historyOf(tenant)).map((call) => call.trigger_name))).toEqual(new Set([key.name]));

    expect(await plane.store.get(TimeTriggers, foreign.metadata)).toEqual(foreign);
    expect((await tenant.store.get(TimeTriggers, key)).spec.cron).toBe(EVERY_SECOND);
    for (const name of ["plain", key.name])
      await modify(tenant.store, TimeTriggers, tenant.key(name), ({ spec }) =>
        Object.assign(spec, { cron: "0 9 1 1 7" }),
      );
    const cronsIn = async (store) =>
      (await store.list(TimeTriggers, { namespace: tenant.namespace })).items.map(({ spec }) => spec.cron);
    expect(await cronsIn(tenant.store)).toEqual(["0 9 1 1 7", "0 9 1 1 7"]);
    expect(await cronsIn(plane.store)).toEqual(["0 0 31 2 *", "0 9 1 1 0"]);
    await tenant.api("DELETE /functions/f");
  });

  test("of two servers one fires a schedule, and when that is killed the other accounts for every time", async () => {
    await using listener = startListener();
    const tenant = await installation.newTenant();
    await Promise.all([installation.startServer(), listener.deploy(tenant, EVERY_SECOND)]);
    const calls = () => listener.callsBy("f-schedule");
    await eventually(() => expect(calls().length).toBeGreaterThanOrEqual(2));
    const [release, heard] = [listener.hold(), calls().length];
    await eventually(() => expect(calls().length).toBeGreaterThan(heard));
    await installation.servers[0].stop();
    const cutOff = calls().at(-1);
    release();
    // The latest missed time is made up for, so an outage leaves a skip only if it spans two.
    await Promise.all([installation.startServer({ isFirst: true }), Bun.sleep(3000)]);
    // This saves waiting for the dead leader's Lease to run out.
    await plane.store.delete(Leases, { namespace: "sless", name: "sless-schedules" });

    await eventually(async () => {
      const records = (await historyOf(tenant)).reverse();
      expect(records.at(-1)).toMatchObject({ status: 200 });
      expect(records.filter(({ request_id }) => request_id === cutOff.id)).toMatchObject([
        { error: causes.lost },
      ]);
      const made = records.filter(({ skipped, error }) => !skipped || error === causes.lost);
      expect(made.map(({ request_id }) => request_id)).toEqual(calls().map(({ id }) => id));
      // A call is recorded at the time that it began, so the seconds are counted up to the end of the last skip.
      const down = records.findLastIndex(({ error }) => error?.includes(causes.down));
      const skips = records.slice(
        records.findIndex(({ error }) => error === causes.lost),
        down + 1,
      );
      const counted = skips.slice(0, -1).map(({ error }) => Number(/(\d+) times/.exec(error)?.[1] ?? 1));
      expect(counted.reduce((sum, count) => sum + count) * 1000).toBe(
        Date.parse(skips.at(-1).time) - Date.parse(skips[0].time),
      );
    });

    await tenant.api("DELETE /functions/f");
    const states = { namespace: "sless", labels: { [labels.schedules]: "timetrigger" } };
    await eventually(async () => expect((await plane.store.list(Leases, states)).items).toEqual([]));
    await installation.servers.pop().terminate();
  });
}
