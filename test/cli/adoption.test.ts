// One cluster's story, in order: doctor finds what is wrong, adoption mends it, and a running server follows.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { Environments, Functions, HttpTriggers, Packages } from "#backends/fission/objects/kinds.ts";
import { Namespaces, ResourceQuotas, Secrets } from "#store/core-kinds.ts";
import { modify } from "#store/writes.ts";
import { RoleBindings } from "#tenants/provisioning/access.ts";
import { LimitRanges } from "#tenants/provisioning/limits.ts";
import { renderChart } from "#test/chart.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { runSless, spawnSless } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { Cluster } from "../tenants/cluster.ts";
import {
  component,
  EXPIRY,
  namespaceOf,
  object,
  oldFunction,
  oldNamespace,
  routerService,
} from "./earlier-tool.ts";

const [ann, annsOther, bob] = [
  namespaceOf("sless-", "ann"),
  namespaceOf("fission-", "ann"),
  namespaceOf("fission-", "bob"),
];
const FAR_OFF = "2999-01-01T00:00:00.000Z";

describeWith([...controlPlaneTools, "helm"], "a cluster with an earlier tool's tenants", () => {
  const plane = sharedControlPlane({ fission: "v1.22.0", controllerManager: true });
  const listed = { FISSION_RESOURCE_NAMESPACES: `default,${ann},${bob}` };
  let router: Bun.Server;
  let server: ReturnType<typeof spawnSless>;
  let url: string;

  beforeAll(async () => {
    await new Cluster(plane).install();
    const secret = (name) => object("v1", "Secret", { namespace: ann, name }, { data: { key: btoa(name) } });
    const manifests = [
      component("executor", { ...listed, FETCHER_MINCPU: "10m", FETCHER_MINMEM: "16Mi" }),
      component("router", listed),
      component("storagesvc", { ...listed, PRUNE_ENABLED: "true" }),
      routerService("ClusterIP"),
      ...[ann, annsOther, bob].flatMap(oldNamespace),
      ...["mounted", "unmounted"].map(secret),
      ...oldFunction(ann, "hello", {
        expiresAt: FAR_OFF,
        spec: { secrets: [{ namespace: ann, name: "mounted" }] },
      }),
      ...oldFunction(ann, "brief", { expiresAt: FAR_OFF }),
      ...oldFunction(bob, "later", { route: { relativeurl: "/hello" }, expiresAt: "soon" }),
      ...oldFunction(bob, "health"),
    ];
    // A quota refuses what it counts until it has been counted.
    await plane.apply(
      manifests.toSorted((a, b) => (a.kind === "ResourceQuota") - (b.kind === "ResourceQuota")),
    );

    router = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: ({ url }) => new Response(new URL(url).pathname),
    });
    server = spawnSless(["server", "--host", "127.0.0.1"], {
      KUBECONFIG: await plane.kubeconfigFor("sless", "sless"),
      SLESS_DATA_DIR: scratchDirectory(),
      FISSION_ROUTER_URL: router.url.origin,
      ...{ FISSION_TEST_MODE: "true", PORT: "0", SLESS_METRICS_PORT: "0" },
      ...{ REAPER_INTERVAL: "1s", SLESS_DRAIN_DELAY: "0s", SLESS_REGISTRATION_BATCH: "10ms" },
    });
    const log = [];
    void server.stderr.pipeTo(new WritableStream({ write: (chunk) => void log.push(Buffer.from(chunk)) }));
    await eventually(() => expect(log.join("")).toContain("Listening"), 60_000);
    url = log.join("").match(/"url":"(.*?)"/)[1];
  }, 120_000);

  afterAll(async () => {
    server?.kill("SIGKILL");
    await Promise.all([server?.exited, router?.stop(true)]);
  });

  const sless = (...args) =>
    runSless([...args, "--kubeconfig", plane.kubeconfigPath], { SLESS_REGISTRATION_BATCH: "10ms" });
  const text = async (path) => (await fetch(url + path)).text();
  const as = (sub, path, method = "GET", body?) =>
    fetch(url + path, {
      method,
      headers: { "x-test-sub": sub, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
  const read = async (sub, path) => (await as(sub, path)).json();
  const versionsOf = async (...kinds) =>
    (await Promise.all(kinds.map((kind) => plane.store.list(kind)))).flatMap(({ items }) =>
      items.map(
        ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name} ${metadata.resourceVersion}`,
      ),
    );
  async function doctor(kubeconfig = plane.kubeconfigPath) {
    const { status, stdout } = await runSless(["doctor", "--json", "--kubeconfig", kubeconfig]);
    const lines = JSON.parse(stdout).findings.map(
      ({ status, check, message }) => `${status} ${check}: ${message}`,
    );
    return { status, report: lines.join("\n") };
  }

  test("a dry run reports it all, and writes nothing", async () => {
    const before = await versionsOf(Namespaces, RoleBindings);
    const { status, stdout } = await sless("tenants", "adopt", "--dry-run");

    expect(status).toBe(0);
    expect(stdout).toMatch(new RegExp(`${ann} +would be adopted +2 `));
    expect(stdout).toMatch(new RegExp(`${annsOther}: The id \\w+ also has ${ann}`));
    expect(stdout).toContain(`add --expiry-annotation ${EXPIRY}`);
    expect(stdout).toContain(`/hello of ${bob}/later: GET goes to the older ${ann}/hello`);
    expect(stdout).toContain(`/health of ${bob}/health: the path is the platform's own`);
    expect(await versionsOf(Namespaces, RoleBindings)).toEqual(before);
    expect((await fetch(`${url}/hello`)).status).toBe(404);
  });

  test("adoption touches nothing that runs, and replaces the old quota, even where the owner came first", async () => {
    expect((await as("bob", "/console/api/functions")).status).toBe(200);
    expect((await doctor()).report).toContain(`warning quotas: ${bob}: the quota fits 4 pods`);
    const running = [Functions, Packages, Environments, HttpTriggers, Secrets];
    const before = await versionsOf(...running);
    const { status, stdout } = await sless("tenants", "adopt", "--json", "--expiry-annotation", EXPIRY);

    const reports = Object.fromEntries(JSON.parse(stdout).namespaces.map((it) => [it.namespace, it]));
    expect(reports).toMatchObject({
      [ann]: { outcome: "adopted", mounts: ["Secret/mounted"] },
      [annsOther]: { outcome: "skipped" },
      [bob]: { outcome: "adopted", notes: [expect.stringContaining("later will never expire")] },
    });
    expect(status).toBe(0);
    expect(await versionsOf(...running)).toEqual(before);
    for (const namespace of [ann, bob]) {
      const { spec } = await plane.store.get(ResourceQuotas, { namespace, name: "user-quota" });
      expect(spec.hard).toMatchObject({ pods: "74", "count/functions.fission.io": "40" });
      const { annotations } = (await plane.store.get(Namespaces, { namespace: "", name: namespace }))
        .metadata;
      expect(annotations).not.toContainKey("sless.io/quota");
      expect(annotations).toContainKey("sless.io/last-active-at");
    }
  });

  test("a second run changes nothing", async () => {
    const before = await versionsOf(Namespaces, RoleBindings);
    const { namespaces } = JSON.parse((await sless("tenants", "adopt", "--json")).stdout);
    expect(namespaces.map(({ outcome }) => outcome).sort()).toEqual(["skipped", "unchanged", "unchanged"]);
    expect(await versionsOf(Namespaces, RoleBindings)).toEqual(before);
  });

  test("routes answer bare and under either prefix, and the oldest keeps a bare path", async () => {
    for (const path of ["/hello", `/fn/${ann}/hello`, `/fn/${annsOther}/hello`])
      await eventually(async () => expect(await text(path)).toBe(`/fission-function/${ann}/hello`));
    expect(await text(`/fn/${bob}/hello`)).toBe(`/fission-function/${bob}/later`);
    expect(await text(`/fn/${bob}/health`)).toBe(`/fission-function/${bob}/health`);
    expect(await text("/health")).toBe('{"status":"ok"}');
    expect((await fetch(`${url}/hello`, { method: "PUT" })).status).toBe(405);
  });

  test("the owner's token reaches its functions and mounted Secrets, and nobody else's does", async () => {
    expect(await read("ann", "/console/api/functions/hello")).toMatchObject({ expires_at: FAR_OFF });
    const secrets = `/api/v1/namespaces/${ann}/secrets`;
    const { items } = await read("ann", secrets);
    expect(items.map(({ metadata, data }) => [metadata.name, data])).toEqual([["mounted", undefined]]);
    expect(
      (await as("ann", `${secrets}/mounted`, "PUT", { ...items[0], data: { key: "bmV3" } })).status,
    ).toBe(200);
    expect((await as("ann", `${secrets}/unmounted`)).status).toBe(404);
    expect((await as("bob", secrets)).status).toBe(403);
    expect((await sless("tenants", "find", "ann")).stdout).toMatch(new RegExp(`${ann} +ann +2/20`));
  });

  test("a route stays bare until its owner changes what it matches", async () => {
    const path = `/apis/fission.io/v1/namespaces/${bob}/httptriggers/later`;
    const storedAfter = async (change) => {
      const trigger = await read("bob", path);
      expect(
        (await as("bob", path, "PUT", { ...trigger, spec: { ...trigger.spec, ...change } })).status,
      ).toBe(200);
      return (await plane.store.get(HttpTriggers, { namespace: bob, name: "later" })).spec.relativeurl;
    };
    expect(await storedAfter({ functionref: { type: "name", name: "health" } })).toBe("/hello");
    expect(await storedAfter({ methods: ["GET", "POST"] })).toBe(`/fn/${bob}/hello`);
  });

  test("the old annotation goes on expiring functions", async () => {
    const key = { namespace: ann, name: "brief" };
    expect((await fetch(`${url}/brief`)).status).toBe(200);
    await modify(plane.store, Functions, key, ({ metadata }) => {
      metadata.annotations[EXPIRY] = "2020-01-01T00:00:00Z";
    });
    await eventually(async () => expect((await fetch(`${url}/brief`)).status).toBe(404));
    for (const kind of [Functions, HttpTriggers, Packages])
      await eventually(async () => expect(await plane.store.get(kind, key)).toBeUndefined());
    expect((await fetch(`${url}/hello`)).status).toBe(200);
  });

  test("with no place for uploads, and so no operator, the sless API takes no object", async () => {
    const trigger = { name: "t", type: "http", function_ref: "f" };
    const refusal = await as("ann", `/v1/namespaces/${ann}/triggers`, "POST", trigger);
    expect([refusal.status, await refusal.text()]).toEqual([503, expect.stringContaining("SLESS_S3_BUCKET")]);
  });

  test("doctor passes the adopted cluster with warnings, and says what it may not check", async () => {
    const { status, report } = await doctor();
    expect(report).not.toContain("failure");
    expect(report).toContain("ok fission: Fission v1.22.0");
    expect(report).toContain("warning tenancy: Tenancy is static");
    expect(report).toContain(`not adopted: ${annsOther}.`);
    expect(report).toContain("warning crds: The CRDs of sless.io are not installed");
    expect(report).toContain("warning operator: No operator is installed");
    expect(report).toMatch(/ok quotas: .*fits 74 pods/);
    expect(status).toBe(0);

    const blind = await doctor(await plane.kubeconfigFor("default", "nobody"));
    // These need no right in the cluster.
    expect(blind.report.match(/(?<=^(?!unchecked)\w+ ).*?(?=:)/gm)).toEqual([
      "settings",
      "kubernetes",
      "fission-images",
      "database",
      "broker",
    ]);
  });

  test("doctor finds unwatched namespaces, missing rights, an exposed router and its authentication", async () => {
    server.kill("SIGKILL");
    await server.exited;
    const defaultBackend = { service: { name: "router", port: { number: 80 } } };
    await plane.apply([
      component("router", { FISSION_RESOURCE_NAMESPACES: `default,${bob}`, AUTH_USERNAME: "admin" }),
      routerService("NodePort"),
      object(
        "networking.k8s.io/v1",
        "Ingress",
        { namespace: "fission", name: "old" },
        { spec: { defaultBackend } },
      ),
    ]);
    await plane.store.delete(RoleBindings, { namespace: bob, name: "sless-fission-workloads" });
    await plane.store.delete(RoleBindings, { namespace: ann, name: "sless-tenant-manager" });

    const { status, report } = await doctor();
    expect(report).toContain(`failure namespaces: Fission does not watch ${ann}: missing from router.`);
    expect(report).toContain(
      `failure fission-rbac: fission-executor may not create deployments.apps in ${bob}.`,
    );
    expect(report).toContain(`failure server-rbac: sless may not create functions.fission.io in ${ann}`);
    expect(report).toMatch(/failure router-exposure: The Service router .* NodePort/);
    expect(report).toContain("failure router-exposure: The Ingress old");
    expect(report).toMatch(/failure router-auth: .*no credentials/);
    expect(report).toMatch(/warning router-auth: .*timers/);
    expect(status).toBe(1);
  });

  test("doctor finds a pruner that is blind to tenants, and a quota that admits no pod", async () => {
    await plane.apply([component("executor", { FISSION_TENANCY_MODE: "cluster" })]);
    await plane.store.delete(LimitRanges, { namespace: bob, name: "user-limits" });

    const { report } = await doctor();
    expect(report).toContain("failure archives: With cluster tenancy");
    expect(report).toContain(`failure quotas: ${bob}: the quota fits 0 pods`);
  });

  test("doctor finds a chart that was left for static tenancy, where Fission's is dynamic", async () => {
    await plane.apply([component("executor", { FISSION_TENANCY_MODE: "dynamic" })]);
    const asServer = await plane.kubeconfigFor("sless", "sless");
    expect((await doctor(asServer)).report).toContain("failure function-status: The admission policy");

    const chart = await renderChart({ fission: { staticTenancy: false } });
    await plane.apply(chart.filter(({ metadata }) => metadata.name === "sless-function-status"));
    expect((await doctor(asServer)).report).toContain("ok function-status:");
  });
});

test.each([
  [["--data-dir", "unused"], "Adoption is for a cluster"],
  [["--expiry-annotation", "not a name"], "must be an annotation's name"],
])("adoption refuses %j", async (flags, complaint) => {
  const { status, stderr } = await runSless(["tenants", "adopt", ...flags]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(complaint)]);
});
