import { expect, test } from "bun:test";
import { V1 } from "#test/v1.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { FIRST_NODE, SECOND_NODE } from "../harness/layout.ts";
import { startLoad } from "../load.ts";
import { answerOf, api, avoiding, chartPods, explained, listed, podsIn, podsOf } from "./observe.ts";
import { ENDPOINT, type Site } from "./site.ts";
import { CODE } from "./witness.ts";

/** What tenants have made with release 0.1.20. The only pod of `steady` is on the second node. */
async function populate({ ann, bob, witness }: Site) {
  const [anns, bobs] = await Promise.all([V1.of(ann), V1.of(bob)]);
  const deploy = async (v1: V1, path: string, WORD: string) => {
    const fields = {
      runtime: "nodejs",
      env_vars: { WORD, ...witness.variables },
      secret_env_vars: { KEY: "s3cret" },
    };
    expect(await v1.apply(path, fields, CODE)).toMatchObject({ phase: "Ready", message: null });
  };
  await avoiding(SECOND_NODE.name, async () => {
    await Promise.all([
      deploy(anns, "/services/shop", "one"),
      deploy(anns, "/functions/worker", "worker"),
      deploy(bobs, "/services/shop", "bob's"),
      anns.apply("/triggers/worker", { type: "http", function_ref: "worker" }),
    ]);
    await anns.apply("/triggers/orders", { type: "queue", function_ref: "worker", queue: "orders" });
    await untilSuccess(async () => expect(await answerOf(ann, "/worker")).toMatchObject({ word: "worker" }));
  });
  await avoiding(FIRST_NODE.name, () => deploy(anns, "/services/steady", "steady"));
  const job = { function_ref: "worker", run_id: 1, event_json: JSON.stringify({ mark: "migration" }) };
  expect(await anns.apply("/jobs/migration", job)).toMatchObject({ phase: "Succeeded" });
}

/** Resolves to the minute for which the Trigger's CronJob has made its first Job. */
async function startCronJob({ ann }: Site) {
  const v1 = await V1.of(ann);
  await v1.apply("/triggers/minutely", { type: "cron", function_ref: "shop", schedule: "* * * * *" });
  // Kubernetes makes up for the time after a CronJob's last run, so the test need not wait for a minute to begin.
  const patch = JSON.stringify({ status: { lastScheduleTime: new Date(Date.now() - 60_000) } });
  const inTenant = (...args: string[]) => kubectl("--namespace", ann.namespace, ...args);
  await inTenant("patch", "cronjob/minutely", "--subresource=status", "--type=merge", `--patch=${patch}`);
  let minute: number;
  await untilSuccess(async () => {
    const made = await inTenant("get", "events", "--field-selector=involvedObject.kind=CronJob");
    minute = Math.min(...made.match(/(?<=minutely-)\d+/g).map(Number));
  });
  return minute;
}

/** It is sent when the first old pod leaves, so one release may take it, and either may begin or finish it. */
async function deployMeanwhile({ bob }: Site, oldPods: string[]) {
  const v1 = await V1.of(bob);
  await untilSuccess(async () => {
    const staying = await podsIn("sless", "app.kubernetes.io/name=sless");
    expect(staying.filter(({ name }) => oldPods.includes(name))).not.toHaveLength(oldPods.length);
  });
  const fields = { runtime: "nodejs", env_vars: { WORD: "meanwhile" } };
  const code = { ...CODE, "new.txt": "so that it is built" };
  expect(await v1.apply("/services/meanwhile", fields, code)).toMatchObject({
    phase: "Ready",
    message: null,
  });
  expect(await answerOf(bob, "/meanwhile")).toMatchObject({ word: "meanwhile" });
}

export function upgradeSuite(site: () => Site) {
  let firstMinute: number;

  test(
    "release 0.1.20 is upgraded under load, with no failed call, no lost message and no restart of a function",
    explained(async () => {
      const { ann, bob, manual, witness, configuration } = site();
      await populate(site());
      firstMinute = await startCronJob(site());
      const functionPods = () =>
        Promise.all([podsOf(ann, "shop"), podsOf(ann, "steady"), podsOf(bob, "shop")]);
      const before = await functionPods();
      const oldPods = [...(await chartPods("server")), ...(await chartPods("operator"))].map(
        ({ name }) => name,
      );

      const marks: string[] = [];
      const v1 = `${ENDPOINT}/v1/namespaces/${ann.namespace}`;
      const headers = ann.authorization;
      const load = startLoad(
        [
          ...["shop", "steady", "worker"].map((name) => ({
            method: "GET",
            url: `${ENDPOINT}/fn/${ann.namespace}/${name}`,
          })),
          { method: "GET", url: `${ENDPOINT}/fn/${bob.namespace}/shop` },
          { method: "GET", url: `${v1}/services/shop`, headers },
          { method: "GET", url: `${ENDPOINT}/console/api/usage`, headers },
          {
            ...{ method: "POST", url: `${v1}/queues/orders/messages`, headers },
            body: () => JSON.stringify({ mark: marks[marks.push(`upgrade-${marks.length}`) - 1] }),
          },
        ],
        500,
      );
      try {
        await Promise.all([
          manual.follow("Upgrading and draining", configuration),
          deployMeanwhile(site(), oldPods),
        ]);
        await untilSuccess(async () => {
          const present = (await listed("sless", "pods")).map(({ metadata }) => metadata.name);
          expect(present.filter((name) => oldPods.includes(name))).toEqual([]);
        });
      } finally {
        await load.stop();
      }

      console.log("Answers during the upgrade:", load.outcomes);
      expect(load.outcomes).toEqual({ 200: expect.any(Number), 202: marks.length });
      await untilSuccess(async () => expect(witness.unseen(marks)).toEqual([]));
      expect(await functionPods()).toEqual(before);
      expect(witness.countOf("migration")).toBe(1);
    }),
  );

  test(
    "its CronJob is handed over to the scheduler, which repeats no run",
    explained(async () => {
      const { ann } = site();
      const v1 = await V1.of(ann);
      const timed = async () => (await api(ann, "GET /functions/shop/invocations?trigger=timer")).items;
      await untilSuccess(async () => expect(await listed(ann.namespace, "cronjobs")).toEqual([]));
      const runs = await timed();
      // The Job's time is within the scheduler's grace, so it would be called again if the handover forgot it.
      expect(runs.at(-1)).toMatchObject({ trigger_name: "minutely", status: 200, cold_start: true });
      expect(runs.length).toBeLessThanOrEqual(Math.floor(Date.now() / 60_000) - firstMinute + 1);
      expect((await v1.send("GET /triggers/minutely")).body.last_schedule_time).toBeString();
      await v1.apply("/triggers/minutely", { schedule: "@every 1s" });
      await untilSuccess(async () =>
        expect((await timed())[0]).toMatchObject({ status: 200, cold_start: false }),
      );
      await v1.send("DELETE /triggers/minutely");
    }),
  );

  test(
    "its Service has a record, and changes and rolls back",
    explained(async () => {
      const { ann, witness } = site();
      const v1 = await V1.of(ann);
      await untilSuccess(async () =>
        expect((await v1.send("GET /services/shop")).body).toMatchObject({ phase: "Ready", version: 1 }),
      );
      expect(await api(ann, "GET /functions/shop")).toMatchObject({
        ...{ status: "ready", version: 1, code: CODE["handler.js"] },
        ...{ env: { WORD: "one" }, secret_env: ["KEY"] },
      });
      await untilSuccess(async () => {
        const parts = await listed(ann.namespace, "deployments,services", "--selector=functionName=shop");
        expect(parts.map(({ metadata }) => metadata.ownerReferences)).toMatchObject(
          Array(2).fill([{ kind: "Service", name: "shop" }]),
        );
      });
      await api(ann, "PATCH /functions/shop", { env: { WORD: "two", ...witness.variables } });
      expect(await ann.settled("shop")).toMatchObject({ status: "ready", version: 2 });
      expect(await answerOf(ann, "/shop")).toMatchObject({ word: "two", key: "s3cret" });
      expect((await v1.send("POST /services/shop/rollback")).body).toMatchObject({
        version: 1,
        env_vars: { WORD: "one" },
      });
      expect(await answerOf(ann, "/shop")).toMatchObject({ word: "one", key: "s3cret" });
    }),
  );
}
