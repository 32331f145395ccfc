// A Service and its cron Trigger as the pods driver of release 0.1.20 left them. That release's own code writes its Kubernetes objects.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { CronJobs, inRole, ownedBy } from "#backends/pods/kinds.ts";
import { SlessServices, Triggers } from "#controller/objects.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import type { Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { releasedSources } from "../../released/release.ts";
import { change } from "../../shipping/versions.suite.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { KUBECONFIG } from "../harness/layout.ts";
import { PRIVATE_REGISTRY, passwords, publishPlainImage } from "./images.ts";
import type { install } from "./installation.ts";

const CODE = handling("[process.env.WORD, process.env.KEY]");
const OPERATORS = ["--namespace=sless", "--selector=app.kubernetes.io/component=operator"];

async function deployAsReleased(tenant: Tenant, image: string) {
  const folder = join(await releasedSources(), "src/operator/drivers/pods");
  const [{ Rollouts }, { Cluster }, { Runs }] = await Promise.all(
    ["rollouts.ts", "cluster.ts", "runs.ts"].map((file) => import(join(folder, file))),
  );
  const client = new ApiClient((await connectToCluster({ kubeconfigPath: KUBECONFIG })).connection);
  const store = new KubernetesStore(client);
  const key = tenant.key("s");
  const object = await store.get(SlessServices, key);
  const { uid, generation } = object.metadata;
  const release = {
    key,
    uid,
    generation,
    program: object.spec,
    scale: { min: 1, max: 1 },
    secretEnv: async () => ({ KEY: "s3cret" }),
  };
  const settings = { registry: PRIVATE_REGISTRY, pullLogin: { username: "pull", password: passwords.pull } };
  await new Rollouts(new Cluster(store, client), settings).rollOut(
    release,
    image,
    AbortSignal.timeout(120_000),
  );
  await store.updateStatus(SlessServices, {
    ...object,
    status: { observedGeneration: generation, phase: "Ready", image },
  });

  const trigger = await store.get(Triggers, tenant.key("cron"));
  const cluster = new Cluster(store, client);
  const runs = new Runs({ cluster, jobs: { subscribe() {} }, signal: new AbortController().signal });
  const purpose = { trigger: "timer", function: "s", timeoutSec: 30 };
  await cluster.put(CronJobs, {
    metadata: { ...tenant.key("cron"), labels: { ...ownedBy(trigger.metadata.uid), ...inRole("run") } },
    spec: {
      ...{ schedule: trigger.spec.schedule, timeZone: "UTC", concurrencyPolicy: "Forbid" },
      jobTemplate: await runs.jobFor(trigger.metadata, purpose, "{}"),
    },
  });
  await store.updateStatus(Triggers, { ...trigger, status: { observedGeneration: 1, active: true } });
  // Kubernetes makes up for the time after a CronJob's last run, so the test need not wait for a minute to begin.
  const lastScheduleTime = new Date(Date.now() - 60_000).toISOString();
  await retryOnConflict(async () =>
    store.updateStatus(CronJobs, {
      ...(await store.get(CronJobs, tenant.key("cron"))),
      status: { lastScheduleTime },
    }),
  );
}

export function upgradeSuite(installation: () => Awaited<ReturnType<typeof install>>) {
  test("a Service of release 0.1.20 gets its records with no restart and hands its CronJob over, and then changes and rolls back", async () => {
    const tenant = await installation().newTenant();
    const v1 = await V1.of(tenant);
    const names = (kind: string) => kubectl("get", kind, "--namespace", tenant.namespace, "--output=name");
    const servingPods = () =>
      kubectl(
        "get",
        "pods",
        "--namespace",
        tenant.namespace,
        "--selector=sless.io/role=serve",
        "--output=name",
      );
    const image = await publishPlainImage(`${PRIVATE_REGISTRY}/${tenant.namespace}:released`, CODE);

    let firstMinute: number;
    await kubectl("scale", "deployment", ...OPERATORS, "--replicas=0");
    try {
      await untilSuccess(async () =>
        expect(await kubectl("get", "pods", ...OPERATORS, "--output=name")).toBe(""),
      );
      const fields = {
        name: "s",
        runtime: "nodejs",
        env_vars: { WORD: "one" },
        secret_env_vars: { KEY: "s3cret" },
      };
      await v1.send("POST /services", fields, CODE);
      await v1.send("POST /triggers", {
        name: "cron",
        type: "cron",
        function_ref: "s",
        schedule: "* * * * *",
      });
      await deployAsReleased(tenant, image);
      // A Job is named after its scheduled minute.
      await untilSuccess(async () => {
        firstMinute = Number(/cron-(\d+)/.exec(await names("jobs"))[1]);
      });
      await untilSuccess(async () => expect(await tenant.text("/s")).toBe('["one","s3cret"]'));
      await untilSuccess(async () => expect(await servingPods()).toMatch(/^pod\/fn-s-\S+\n$/));
    } finally {
      await kubectl("scale", "deployment", ...OPERATORS, "--replicas=2");
    }
    const pod = await servingPods();

    await untilSuccess(async () =>
      expect((await v1.send("GET /services/s")).body).toMatchObject({ phase: "Ready", version: 1 }),
    );
    expect((await tenant.api("GET /functions/s")).body).toMatchObject({
      status: "ready",
      version: 1,
      code: CODE["handler.js"],
      env: { WORD: "one" },
      secret_env: ["KEY"],
    });
    await untilSuccess(async () => {
      const owners = "--output=jsonpath={.items[*].metadata.ownerReferences[*].kind}";
      const kinds = "deployments,services,secrets,configmaps";
      const ours = ["--namespace", tenant.namespace, "--selector=sless.io/made-by=platform"];
      expect((await kubectl("get", kinds, ...ours, owners)).split(" ").sort()).toEqual([
        "ConfigMap",
        ...Array(5).fill("Service"),
      ]);
    });
    expect(await servingPods()).toBe(pod);

    await untilSuccess(async () => expect(await names("cronjobs,jobs")).toBe(""));
    const timed = async () =>
      (await v1.invocations("/services/s")).filter(({ trigger }) => trigger === "timer");
    const runs = await timed();
    // The Job's time is within the scheduler's grace, so it would be called again if the handover forgot it.
    expect(runs.at(-1)).toMatchObject({ trigger_name: "cron", status: 200, cold_start: true });
    expect(runs.length).toBeLessThanOrEqual(Math.floor(Date.now() / 60_000) - firstMinute + 1);
    expect((await v1.send("GET /triggers/cron")).body.last_schedule_time).toBeString();
    await v1.apply("/triggers/cron", { schedule: "@every 1s" });
    await untilSuccess(async () =>
      expect((await timed())[0]).toMatchObject({ status: 200, cold_start: false }),
    );
    await v1.send("DELETE /triggers/cron");

    expect(await change(tenant, "PATCH /functions/s", { env: { WORD: "two" } })).toMatchObject({
      version: 2,
    });
    expect(await tenant.text("/s")).toBe('["two","s3cret"]');
    expect((await v1.send("POST /services/s/rollback")).body).toMatchObject({
      version: 1,
      env_vars: { WORD: "one" },
    });
    expect(await tenant.text("/s")).toBe('["one","s3cret"]');
    await v1.send("DELETE /services/s");
    await untilSuccess(async () => expect(await installation().leftovers(tenant)).toEqual([]));
  }, 600_000);
}
