// A Service as the pods driver of release 0.1.20 left it. That release's own code writes its Kubernetes objects.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { SlessServices } from "#controller/objects.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import type { Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { releasedPrograms } from "../../released/release.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { KUBECONFIG } from "../harness/layout.ts";
import { PRIVATE_REGISTRY, passwords } from "./images.ts";
import type { install } from "./installation.ts";

const CODE = handling("[process.env.WORD, process.env.KEY]");
const OPERATORS = ["--namespace=sless", "--selector=app.kubernetes.io/component=operator"];

async function deployAsReleased(tenant: Tenant, image: string) {
  const folder = join(await releasedPrograms(), "src/operator/drivers/pods");
  const [{ Rollouts }, { Cluster }] = await Promise.all(
    ["rollouts.ts", "cluster.ts"].map((file) => import(join(folder, file))),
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
}

export function upgradeSuite(installation: () => Awaited<ReturnType<typeof install>>) {
  test("a Service of release 0.1.20 gets its records with no restart, and then changes and rolls back", async () => {
    const tenant = await installation().newTenant();
    const v1 = await V1.of(tenant);
    const names = (kind: string) => kubectl("get", kind, "--namespace", tenant.namespace, "--output=name");
    const { image_ref } = await v1.apply("/functions/for-its-image", { runtime: "nodejs" }, CODE);
    await v1.send("DELETE /functions/for-its-image");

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
      await deployAsReleased(tenant, image_ref);
      await untilSuccess(async () => expect(await tenant.text("/s")).toBe('["one","s3cret"]'));
      await untilSuccess(async () => expect(await names("pods")).toMatch(/^pod\/fn-s-\S+\n$/));
    } finally {
      await kubectl("scale", "deployment", ...OPERATORS, "--replicas=2");
    }
    const pod = await names("pods");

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
    expect(await names("pods")).toBe(pod);

    expect((await tenant.api("PATCH /functions/s", { env: { WORD: "two" } })).body).toMatchObject({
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
