import { expect, test } from "bun:test";
import { asyncQueueOf } from "#queue/names.ts";
import { queuesIn, topologyOf } from "#queue/rabbitmq/topology.ts";
import type { sharedDns } from "#test/dns.ts";
import { V1 } from "#test/v1.ts";
import { answerAt, domainOnce } from "../../front-door/domains.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { replaceCluster } from "../harness/replacement.ts";
import { crane } from "../pods/images.ts";
import { exposeAgain } from "../surroundings.ts";
import { answerOf, api, chartPods, explained, listed } from "./observe.ts";
import { ENDPOINT, type Site, untilAnswering } from "./site.ts";

const HOST = "shop.example.test";
const FUNCTIONS = ["shop", "steady", "worker", "pair", "single", "late"];

async function inServer(...command: string[]) {
  const [{ name }] = await chartPods("server");
  return kubectl("exec", "--namespace=sless", name, "--", "sless", ...command);
}

/** All that a tenant is shown and that a restore must not change. */
async function portraitOf({ ann }: Site) {
  const v1 = await V1.of(ann);
  const objects = (
    await Promise.all(["functions", "services", "jobs"].map((kind) => v1.send(`GET /${kind}`)))
  ).flatMap(({ body }) => body);
  return {
    objects: objects.map(({ uid, created_at, ...view }) => view),
    versions: await Promise.all(FUNCTIONS.map((name) => api(ann, `GET /functions/${name}/versions`))),
    keys: (await api(ann, "GET /keys")).map(({ id }) => id).sort(),
    runs: await api(ann, "GET /jobs/cut/runs"),
    jobCall: await api(ann, "GET /functions/worker/invocations?trigger=job"),
  };
}

export function restoreSuite(site: () => Site, dns: ReturnType<typeof sharedDns>) {
  let before: Awaited<ReturnType<typeof portraitOf>>;
  let keyHolder: Site["ann"];
  let restoredAt: number;

  test(
    "the documented backup is restored into an empty cluster, and tenants see what they saw",
    explained(async () => {
      const { ann, bob, broker, manual, configuration, prepare } = site();
      const v1 = await V1.of(ann);
      const { dns: records } = await api(ann, "POST /domains", { host: HOST, function: "shop" });
      await dns.publishText(records.find(({ type }) => type === "TXT"));
      keyHolder = await ann.withKey({ scopes: ["invoke"] });
      await Promise.all([
        domainOnce(ann, HOST, { url: `http://${HOST}` }),
        // Its first run is then in the database alone.
        v1.apply("/jobs/cut", { run_id: 2, event_json: JSON.stringify({ mark: "second-run" }) }),
        inServer("tenants", "quota", "bob", "--functions=3"),
      ]);
      await untilSuccess(async () =>
        expect((await api(ann, "GET /functions/single/invocations?trigger=job")).items).toHaveLength(2),
      );
      before = await portraitOf(site());
      expect(before.runs.items).toHaveLength(2);
      const { body: bobsShop } = await (await V1.of(bob)).send("GET /services/shop");
      await manual.follow("Backup", configuration);

      await replaceCluster();
      expect(await kubectl("get", "namespaces,crds", "--output=name")).not.toMatch(/sless|fission/);
      for (const queue of [ann.key("orders"), asyncQueueOf(ann.key("worker"))])
        for (const part of queuesIn(topologyOf(queue))) await broker.delete(part);
      await exposeAgain();
      // The registry has lost the image of one function.
      await crane("delete", bobsShop.image_ref);
      restoredAt = Date.now();
      await manual.follow("Restoring", await prepare());
      await untilAnswering();

      // The operator has made its first pass over every object once a new one is done.
      await v1.apply("/triggers/late", { type: "queue", function_ref: "late", queue: "late" });
      expect(await portraitOf(site())).toEqual(before);
      expect(await listed(ann.namespace, "events", "--field-selector=reason=Building")).toEqual([]);
      expect(JSON.parse(await inServer("tenants", "quota", "bob", "--json"))).toMatchObject({ functions: 3 });
    }),
  );

  test(
    "functions of each door answer, by route, key and domain, with their secrets",
    explained(async () => {
      const { ann } = site();
      const words = { shop: "one", steady: "steady", worker: "worker", single: "single" };
      for (const [name, word] of Object.entries(words))
        expect(await answerOf(ann, `/${name}`, { method: "POST" })).toMatchObject({ word, key: "s3cret" });
      expect(await (await V1.of(ann)).send("POST /call/late")).toMatchObject({ body: { word: "late" } });
      expect((await keyHolder.api("POST /functions/pair/invoke", {})).status).toBe(200);
      expect(JSON.parse(await answerAt(ENDPOINT, HOST))).toMatchObject({ word: "one" });
    }),
  );

  test(
    "schedules, queues and async calls go on, and no job runs again",
    explained(async () => {
      const { ann, witness } = site();
      const v1 = await V1.of(ann);
      await untilSuccess(async () =>
        expect((await v1.send("POST /queues/orders/messages", { mark: "restored-message" })).status).toBe(
          202,
        ),
      );
      await api(ann, "POST /functions/worker/invoke?async=true", { mark: "restored-call" });
      await untilSuccess(async () => {
        expect(witness.unseen(["restored-message", "restored-call"])).toEqual([]);
        for (const name of ["pair", "shop"]) {
          const [latest] = (await api(ann, `GET /functions/${name}/invocations?trigger=timer`)).items;
          expect(latest).toMatchObject({ status: 200 });
          expect(Date.parse(latest.time)).toBeGreaterThan(restoredAt);
        }
      });
      expect(["migration", "held-run", "second-run"].map(witness.countOf)).toEqual([1, 1, 1]);
    }),
  );

  test(
    "a function whose image is missing is built again",
    explained(async () => {
      const { bob } = site();
      // The node still has the image, as a new one would not, so an answer alone would prove nothing.
      await untilSuccess(async () => {
        const pods = await listed(bob.namespace, "pods", "--selector=sless.io/role=serve,functionName=shop");
        expect(pods).not.toEqual([]);
        for (const { spec } of pods) await crane("manifest", spec.containers[0].image);
      });
      expect(await answerOf(bob, "/shop")).toMatchObject({ word: "bob's", key: "s3cret" });
    }),
  );

  test(
    "restored functions roll back, change and are deleted",
    explained(async () => {
      const { ann } = site();
      const v1 = await V1.of(ann);
      const [rolledBack, changed, deleted] = await Promise.all([
        v1.send("POST /services/shop/rollback", { version: 2 }),
        v1.apply("/services/late", { env_vars: { WORD: "later" } }),
        v1.send("DELETE /services/steady"),
      ]);
      expect([rolledBack, changed, deleted]).toMatchObject([
        { body: { version: 2 } },
        { phase: "Ready", version: 2 },
        { status: 204 },
      ]);
      expect(await answerOf(ann, "/shop")).toMatchObject({ word: "two", key: "s3cret" });
      expect(await answerOf(ann, "/late")).toMatchObject({ word: "later" });
      await untilSuccess(async () =>
        expect(
          await kubectl(
            "get",
            "deployments,services,configmaps,secrets",
            "--namespace",
            ann.namespace,
            "--show-labels",
          ),
        ).not.toContain("steady"),
      );
    }),
  );
}
