import { expect, test } from "bun:test";
import { CONNECT_TIMEOUT_MS } from "#invocation/http-call.ts";
import { eventually } from "#test/eventually.ts";
import { Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { kubectl, PATIENCE_MS, untilSuccess } from "../harness/kubectl.ts";
import { FIRST_NODE, type Node, SECOND_NODE } from "../harness/layout.ts";
import { run } from "../harness/programs.ts";
import { cutOffSecondNode, loseSecondNode, reconnectSecondNode } from "../harness/second-node.ts";
import { api, avoiding, chartPods, explained, listed, type Pod, podsIn, podsOf } from "./observe.ts";
import type { Site } from "./site.ts";
import { after, failures, isSuccess, type Outcome, Traffic, viaProxy } from "./traffic.ts";
import { CODE } from "./witness.ts";

const BOTH_NODES = [FIRST_NODE.name, SECOND_NODE.name];
const PERIOD_MS = 5000;
const SCHEDULE = "*/5 * * * * *";

/** docs/administration/node-loss.md says one second, for which a connection is kept. The rest is for a busy machine. */
const MOVED_MS = 3000;

/** It says two seconds. */
const LONGEST_DETOUR_MS = 10_000;

const nodesOf = (pods: Pod[]) => pods.map(({ node }) => node).sort();
const podOn = ({ name }: Node, pods: Pod[]) => pods.find(({ node }) => node === name);
const seconds = (ms: number) => Math.round(ms / 100) / 10;

/** `pair` has a pod on each node, and `single` its only one on the second. Each is made through another door. */
async function populate({ ann, witness }: Site) {
  const env = (WORD: string) => ({ WORD, ...witness.variables });
  const common = { handlerStyle: "event", entrypoint: "handler.handle" };
  await ann.deploy("pair", CODE, {
    ...common,
    env: env("pair"),
    minScale: 2,
    maxScale: 2,
    maxConcurrency: 1,
    schedule: SCHEDULE,
  });
  await (await V1.of(ann)).apply("/triggers/clock", {
    type: "cron",
    function_ref: "shop",
    schedule: SCHEDULE,
  });
  await avoiding(FIRST_NODE.name, async () => {
    await api(ann, "POST /functions", {
      ...{
        name: "single",
        language: "nodejs",
        files: CODE,
        handler_style: "event",
        entrypoint: "handler.handle",
      },
      ...{ env: env("single"), secret_env: { KEY: "s3cret" }, min_scale: 1, timeout_sec: 300 },
    });
    expect(await ann.settled("single")).toMatchObject({ status: "ready" });
  });
}

async function holderOf(lease: string) {
  const output = "--output=jsonpath={.spec.holderIdentity}";
  return (await kubectl("get", `lease/${lease}`, "--namespace=sless", output)).split("_")[0];
}

/** The other replica takes a Lease that is gone before its holder notices. */
async function leadFromSecondNode(lease: string, component: string) {
  const wanted = podOn(SECOND_NODE, await chartPods(component)).name;
  await untilSuccess(async () => {
    const holder = await holderOf(lease);
    if (holder !== wanted) await kubectl("delete", `lease/${lease}`, "--namespace=sless");
    expect(holder).toBe(wanted);
  });
}

/** Leaves the trial of a version and a job's run under way. */
async function beginLongWork({ ann, witness }: Site) {
  const v1 = await V1.of(ann);
  await v1.apply("/triggers/held", { type: "queue", function_ref: "steady", queue: "held" });
  const loading = {
    name: "loading",
    runtime: "nodejs",
    env_vars: { ON_LOAD: "held-load", ...witness.variables },
  };
  expect(await v1.send("POST /functions", loading, CODE)).toMatchObject({ status: 201 });
  await untilSuccess(async () => expect(witness.unseen(["held-load"])).toEqual([]));
  const job = {
    name: "cut",
    function_ref: "single",
    run_id: 1,
    timeout_sec: 300,
    event_json: '{"mark": "held-run"}',
  };
  expect(await v1.send("POST /jobs", job)).toMatchObject({ status: 201 });
  await untilSuccess(async () => expect(witness.unseen(["held-run"])).toEqual([]));
}

/** Leaves a message, an async call and a build under way. Resolves to the call's id. */
async function beginShortWork({ ann, witness }: Site) {
  const v1 = await V1.of(ann);
  expect(await v1.send("POST /queues/held/messages", { mark: "held-message" })).toMatchObject({
    status: 202,
  });
  const { id } = await api(ann, "POST /functions/single/invoke?async=true", { mark: "held-call" });
  await untilSuccess(async () => expect(witness.unseen(["held-message", "held-call"])).toEqual([]));

  const fields = { name: "late", runtime: "nodejs", env_vars: { WORD: "late" } };
  expect(
    await v1.send("POST /services", fields, { ...CODE, "new.txt": "so that it is built" }),
  ).toMatchObject({ status: 201 });
  await eventually(async () =>
    expect(nodesOf(await podsIn("sless-builds", "sless.io/role=build"))).toContain(SECOND_NODE.name),
  );
  return id;
}

/** Each time of a schedule, from its first record to its last, is a call or part of a skip. */
async function checkSchedule(tenant: Tenant, name: string, since: number) {
  const { items } = await api(tenant, `GET /functions/${name}/invocations?trigger=timer&limit=200`);
  const records = items.filter(({ trigger_name }) => trigger_name !== "minutely");
  expect(records.slice(0, 2)).toMatchObject([{ status: 200 }, { status: 200 }]);
  const [last, first] = [records[0], records.at(-1)].map(({ time }) =>
    Math.floor(Date.parse(time) / PERIOD_MS),
  );
  expect(last).toBeGreaterThan(since / PERIOD_MS);
  const timesIn = ({ skipped, error }) =>
    Number((skipped && /(\d+) times were skipped/.exec(error)?.[1]) || 1);
  expect(
    records.reduce((sum, record) => sum + timesIn(record), 0),
    JSON.stringify(records),
  ).toBe(last - first + 1);
}

export function nodeLossSuite(site: () => Site) {
  const call = (name: string, fields?: object, tenant = site().ann) =>
    viaProxy(tenant, `POST /v1/namespaces/${tenant.namespace}/call/${name}`, fields);

  test(
    "the chart's pods and a function's are spread over the nodes",
    explained(async () => {
      await populate(site());
      for (const pods of [chartPods("server"), chartPods("operator"), podsOf(site().ann, "pair")])
        expect(nodesOf(await pods)).toEqual(BOTH_NODES);
    }),
  );

  test(
    "while a node is cut off for a moment its calls go to the other or wait, and none fails",
    explained(async () => {
      const distant = podOn(SECOND_NODE, await podsOf(site().ann, "pair")).name;
      using traffic = new Traffic();
      // A pod takes one call at a time, and these overlap, so both pods are needed.
      const pair = traffic.every(100, () => call("pair", { ms: 60 }));
      const burst = traffic.every(500, () => call("pair", { ms: 60 }));
      const single = traffic.every(500, () => call("single"));
      const usesDistant = (time: number) =>
        eventually(
          () => expect(after(time, [...pair, ...burst]).map(({ body }) => body.pod)).toContain(distant),
          PATIENCE_MS,
        );
      await usesDistant(0);

      await cutOffSecondNode();
      const cutAt = performance.now();
      try {
        await eventually(() => expect(after(cutAt + CONNECT_TIMEOUT_MS, pair).length).toBeGreaterThan(2));
        expect(after(cutAt, single)).toEqual([]);
      } finally {
        await reconnectSecondNode();
      }
      console.log(`The node was cut off for ${seconds(performance.now() - cutAt)} s.`);
      await usesDistant(performance.now());
      await traffic.stop();
      expect(failures([...pair, ...burst, ...single])).toEqual([]);
    }),
  );

  test(
    "when a node is lost under load its calls move, and nothing that was acknowledged is lost",
    explained(async () => {
      const { ann, witness } = site();
      const v1 = await V1.of(ann);
      await Promise.all([
        leadFromSecondNode("sless-operator", "operator"),
        leadFromSecondNode("sless-schedules", "server"),
      ]);
      for (const name of ["single", "steady"])
        expect(nodesOf(await podsOf(ann, name))).toEqual([SECOND_NODE.name]);
      await avoiding(FIRST_NODE.name, () => beginLongWork(site()));

      using traffic = new Traffic();
      const marked = (route: string, prefix: string) => async (index: number) => {
        const mark = `${prefix}-${index}`;
        return { mark, ...(await viaProxy(ann, route, { mark })) };
      };
      // These go straight to the server that is left, so their time is the gateway's alone.
      const [servers, operators] = await Promise.all(["server", "operator"].map(chartPods));
      const direct = new Tenant(
        { url: `http://${podOn(FIRST_NODE, servers).address}:8090` },
        ann.namespace,
        ann.token,
      );
      const pairs = traffic.every(300, () => Promise.all([1, 2].map(() => call("pair", { ms: 40 }, direct))));
      const [single, steady] = ["single", "steady"].map((name) => traffic.every(1000, () => call(name)));
      const messages = traffic.every(
        500,
        marked(`POST /v1/namespaces/${ann.namespace}/queues/orders/messages`, "message"),
      );
      const asyncCalls = traffic.every(
        500,
        marked("POST /console/api/functions/worker/invoke?async=true", "async"),
      );
      const keys = traffic.every(3000, (index) =>
        viaProxy(ann, "POST /console/api/keys", { name: `key-${index}`, scopes: ["read"] }),
      );

      const { heldCall, lostAt } = await avoiding(FIRST_NODE.name, async () => {
        const heldCall = await beginShortWork(site());
        expect(await holderOf("sless-operator")).toBe(podOn(SECOND_NODE, operators).name);
        await loseSecondNode();
        return { heldCall, lostAt: performance.now() };
      });

      await untilSuccess(() =>
        kubectl("wait", `node/${SECOND_NODE.name}`, "--for=condition=Ready=Unknown", "--timeout=60s"),
      );
      const givenUpAt = performance.now();
      await eventually(() => {
        for (const calls of [single, steady]) expect(after(givenUpAt, calls)).not.toEqual([]);
      }, PATIENCE_MS);
      await traffic.stop();

      // The kernel would send a new connection that happens to have an earlier one's port to the lost server too.
      await run(["conntrack", "--delete", "--reply-src", podOn(SECOND_NODE, servers).address]);

      const all = [...pairs.flat(), ...single, ...steady, ...messages, ...asyncCalls];
      const detourMs = Math.max(
        ...after(lostAt, pairs.flat())
          .filter(isSuccess)
          .map(({ began, ended }) => ended - began),
      );
      const firstAnswer = (calls: Outcome[]) =>
        Math.min(
          ...after(lostAt, calls)
            .filter(isSuccess)
            .map(({ ended }) => ended),
        );
      console.log(`${failures(all).length} of ${all.length} requests failed. In seconds:`, {
        "the slowest answer of a function with two pods": seconds(detourMs),
        "until the last call that failed began": seconds(
          Math.max(lostAt, ...failures(all).map(({ began }) => began)) - lostAt,
        ),
        "until Kubernetes gave the node up": seconds(givenUpAt - lostAt),
        "until a function with one pod answered": seconds(firstAnswer(single) - lostAt),
        "until one of release 0.1.20 did": seconds(firstAnswer(steady) - lostAt),
      });
      expect(failures(after(lostAt + MOVED_MS, all))).toEqual([]);
      expect(detourMs).toBeLessThan(LONGEST_DETOUR_MS);

      await untilSuccess(async () => {
        expect(
          witness.unseen([...messages, ...asyncCalls].filter(isSuccess).map(({ mark }) => mark)),
        ).toEqual([]);
        expect([witness.countOf("held-message"), witness.countOf("held-call")]).toEqual([2, 2]);
      });
      for (const id of [heldCall, ...asyncCalls.filter(isSuccess).map(({ body }) => body.id)])
        await eventually(
          async () => expect(await api(ann, `GET /async/${id}`)).toMatchObject({ state: "succeeded" }),
          PATIENCE_MS,
        );
      const kept = (await api(ann, "GET /keys")).map(({ id }) => id);
      expect(kept).toEqual(expect.arrayContaining(keys.filter(isSuccess).map(({ body }) => body.id)));

      for (const path of ["/services/late", "/functions/loading"])
        expect(await v1.settled(path)).toMatchObject({ phase: "Ready", message: null });
      expect((await call("late")).body).toMatchObject({ word: "late" });
      const recoveredAt = Date.now();
      for (const name of ["pair", "shop"]) await untilSuccess(() => checkSchedule(ann, name, recoveredAt));
    }),
  );

  test(
    "a job's run on the lost node is reported as failed, and is not repeated",
    explained(async () => {
      const { ann, witness } = site();
      const v1 = await V1.of(ann);
      expect((await v1.send("GET /jobs/cut")).body).toMatchObject({ phase: "Running" });
      // Kubernetes does this after five minutes. The pod then stays, since no kubelet confirms its end.
      await kubectl(
        "delete",
        "pods",
        "--namespace",
        ann.namespace,
        "--selector=sless.io/role=run",
        "--wait=false",
      );
      expect(await v1.settled("/jobs/cut")).toMatchObject({ phase: "Failed" });
      expect(witness.countOf("held-run")).toBe(1);
    }),
  );

  test(
    "the chart's pods are replaced on the node that is left, and logs can be read",
    explained(async () => {
      await untilSuccess(async () => {
        const deployments = await listed("sless", "deployments");
        expect(deployments.map(({ status }) => status.readyReplicas)).toEqual([2, 2]);
      });
      await api(site().ann, "GET /functions/single/logs");
    }),
  );
}
