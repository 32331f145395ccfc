// Functions' own schedules beside Fission's timer. docs/compatibility.md has the settings.
import { expect, test } from "bun:test";
import { TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { clusterStore, sharedService } from "./service.ts";

const service = sharedService();

/** It answers with the scheduled calls that it has had. Only the invoker gives a call an id. */
const CODE = `const calls = [];
module.exports = async ({ request }) => {
  const { method, url, body, headers } = request;
  const timer = headers["x-fission-timer-name"];
  if (timer) calls.push({ seen: { timer, method, url, body }, id: headers["x-request-id"], time: Date.now() });
  return { status: 200, body: calls };
};`;

test("a schedule of release 0.1.20 passes from Fission's timer to the platform, with no time lost or called twice", async () => {
  const tenant = await service.signUp();
  const [store, key, cron] = [await clusterStore(), tenant.key("f-schedule"), "*/10 * * * * *"];
  await tenant.deploy("f", { "index.js": CODE }, { schedule: "0 9 1 1 7" });
  const functionref = { type: "name", name: "f" };
  await tenant.store.create(TimeTriggers, {
    metadata: tenant.key("sunday"),
    spec: { cron: "0 9 1 1 6-7", functionref },
  });

  await service.whileDown(async () => {
    await modify(store, TimeTriggers, key, (trigger) => {
      trigger.metadata.annotations = {};
      trigger.spec.cron = cron;
    });
    await Bun.sleep(35_000);
  });
  const calls = await eventually(async () => {
    const heard = await (await tenant.call("/f")).json();
    expect(heard.filter(({ id }) => id).length).toBeGreaterThanOrEqual(3);
    return heard;
  }, 120_000);

  expect(calls[0].id).toBeUndefined();
  for (const { seen } of calls) expect(seen).toEqual(calls[0].seen);
  const slots = calls.map(({ time }) => Math.floor(time / 10_000));
  expect(slots).toEqual(slots.map((_, index) => slots[0] + index));
  const { items } = (await tenant.api("GET /functions/f/invocations?limit=1000")).body;
  expect(items).toContainEqual(
    expect.objectContaining({ trigger: "timer", request_id: calls.find(({ id }) => id).id, status: 200 }),
  );
  expect((await tenant.api("GET /functions/f")).body.schedule.cron).toBe(cron);
});
