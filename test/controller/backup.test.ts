// `sless backup` and `sless restore` of Fission's objects, between two real API servers. test/cluster/nodes restores pods.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { SlessFunctions } from "#controller/objects.ts";
import { ConfigMaps, Deployments, Namespaces } from "#store/core-kinds.ts";
import { controlPlaneTools } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { postgresTools } from "#test/postgres.ts";
import { runSless, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
import { ClusterInstallation } from "./installation.ts";

const CODE = handling("[process.env.WORD, process.env.KEY]");

async function portraitOf(tenant: Tenant) {
  const v1 = await V1.of(tenant);
  const views = await Promise.all(
    ["services/declared", "functions/adopted", "jobs/once"].map((path) => v1.send(`GET /${path}`)),
  );
  const versions = await Promise.all(
    ["declared", "adopted"].map((name) => tenant.api(`GET /functions/${name}/versions`)),
  );
  return { views: views.map(({ body: { uid, created_at, url, ...view } }) => view), versions };
}

function deployment(namespace: string, labels: object, env: object[] = []) {
  const spec = { containers: [{ name: "c", image: "none", env }] };
  return {
    metadata: { namespace, name: "obstacle", labels },
    spec: { selector: { matchLabels: { a: "b" } }, template: { metadata: { labels: { a: "b" } }, spec } },
  };
}

describeWith([...controlPlaneTools, ...postgresTools, "helm"], "a cluster's backup", () => {
  const settings = { SLESS_UPLOAD_DIR: scratchDirectory() };
  const source = new ClusterInstallation(settings);
  const target = new ClusterInstallation(settings, { isEmpty: true });
  const file = join(scratchDirectory(), "cluster.tar.gz");
  let tenant: Tenant;
  let before: Awaited<ReturnType<typeof portraitOf>>;

  async function refused(pending: ReturnType<typeof runSless>, cause: string) {
    expect(await pending).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  }

  test("is taken while the service runs, and only of an installation", async () => {
    tenant = await source.newTenant("ann");
    const v1 = await V1.of(tenant);
    await Promise.all([
      v1.apply(
        "/services/declared",
        { runtime: "nodejs", env_vars: { WORD: "one" }, secret_env_vars: { KEY: "s3cret" } },
        CODE,
      ),
      v1.apply("/jobs/once", { runtime: "nodejs", run_id: 1 }, handling("Math.random()")),
      tenant
        .api("POST /functions", {
          name: "adopted",
          language: "nodejs",
          files: CODE,
          handler_style: "event",
          entrypoint: "handler.handle",
        })
        .then(({ body }) => expect(body).toMatchObject({ status: "ready" })),
      v1.apply("/functions/leaving", { runtime: "nodejs" }, CODE),
    ]);
    await Promise.all([
      v1.apply("/services/declared", { env_vars: { WORD: "two" } }),
      v1.apply("/functions/adopted", { env_vars: { WORD: "adopted" } }),
    ]);
    const { store } = source.plane;
    const { uid } = (await store.get(Functions, tenant.key("declared"))).metadata;
    // Its owner is of a kind that is restored later, and its data is a tenant's own text.
    const ownerReferences = [{ apiVersion: Functions.apiVersion, kind: "Function", name: "declared", uid }];
    await store.create(ConfigMaps, { metadata: { ...tenant.key("own"), ownerReferences }, data: { uid } });
    before = await portraitOf(tenant);
    for (const operator of source.operators) await operator.stop();
    await store.delete(SlessFunctions, tenant.key("leaving"));

    await refused(
      source.sless("backup", file, "--namespace", "default"),
      "not installed in the namespace default",
    );
    expect(await source.sless("backup", file)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("database"),
    });
  });

  test("is refused where it would do harm, and nothing is written", async () => {
    const { store } = target.plane;
    await refused(
      runSless(["restore", file, "--data-dir", join(scratchDirectory(), "new")]),
      "the backup of a cluster",
    );
    await refused(source.sless("restore", file), `has the Namespace ${tenant.namespace} already`);
    const obstacles = {
      "sless is running": { "app.kubernetes.io/name": "sless", "app.kubernetes.io/component": "operator" },
      "pruner is on": { svc: "storagesvc" },
    };
    for (const [cause, labels] of Object.entries(obstacles)) {
      const { metadata } = await store.create(Deployments, deployment("default", labels));
      await refused(target.sless("restore", file), cause);
      await store.delete(Deployments, metadata);
    }
    await store.create(
      Deployments,
      deployment("default", obstacles["pruner is on"], [{ name: "PRUNE_ENABLED", value: "false" }]),
    );
    expect(await store.get(Namespaces, { namespace: "", name: tenant.namespace })).toBeUndefined();
  });

  test("that is restored only in part keeps the server from starting, until the command is run again", async () => {
    {
      await using _ = await target.webhookOutage(tenant);
      await refused(target.sless("restore", file), "is only partly restored");
    }
    const environment = {
      KUBECONFIG: target.plane.kubeconfigPath,
      SLESS_DATA_DIR: scratchDirectory(),
      SLESS_METRICS_PORT: "0",
    };
    await refused(runSless(["operator", "--host", "127.0.0.1"], environment), "run it again");
    expect(await target.sless("restore", file)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Tenants: 1."),
    });
  });

  test("gives objects their owners and statuses back", async () => {
    const [was, is] = [source, target].map(({ plane }) => plane.store);
    const [oldOwner, newOwner] = await Promise.all(
      [was, is].map((store) => store.get(Functions, tenant.key("declared"))),
    );
    expect(await is.get(ConfigMaps, tenant.key("own"))).toMatchObject({
      metadata: { ownerReferences: [{ uid: newOwner.metadata.uid }] },
      data: { uid: oldOwner.metadata.uid },
    });
    const statuses = async (store) =>
      (await store.list(Packages, { namespace: tenant.namespace })).items.map(({ status }) => status);
    expect(await statuses(is)).toEqual(await statuses(was));
  });

  test("serves as before with nothing deployed or run again, ends a deletion, and takes changes", async () => {
    await target.start();
    const moved = await target.newTenant("ann");
    const v1 = await V1.of(moved);
    await eventually(async () => expect((await target.leftovers(moved)).join()).not.toContain("leaving"));
    expect(await portraitOf(moved)).toEqual(before);
    expect(await moved.text("/declared")).toBe('["two","s3cret"]');
    expect(await moved.text("/adopted")).toBe('["adopted",null]');

    expect((await v1.send("POST /services/declared/rollback")).body).toMatchObject({ version: 1 });
    expect(await moved.text("/declared")).toBe('["one","s3cret"]');
    expect(await v1.apply("/functions/adopted", { env_vars: { WORD: "changed" } })).toMatchObject({
      phase: "Ready",
      version: 3,
    });
    for (const path of ["services/declared", "functions/adopted", "jobs/once"])
      await v1.send(`DELETE /${path}`);
    await eventually(async () =>
      expect((await target.leftovers(moved)).join()).not.toMatch(/declared|adopted|once/),
    );
  });
});
