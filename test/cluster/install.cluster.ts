// The chart on a real node. Fission does not run here, so the requests go to the API and call no function.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { TenantNames } from "#auth/tenant.ts";
import { chartDirectory, helm, requiredValues } from "#test/chart.ts";
import { eventually } from "#test/eventually.ts";
import { postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { apply, kubectl, PATIENCE_MS, untilSuccess, waitForRollout } from "./harness/kubectl.ts";
import { describeInCluster } from "./harness/suite.ts";
import { startLoad } from "./load.ts";
import { publishServerImage, startDatabase, startIdentityProvider } from "./surroundings.ts";

const SERVER = "deployment/sless-server";
const API = "http://sless.sless.svc.cluster.local/console/api";
const SUBJECT = "ada@example.com";
const { namespace } = new TenantNames("team-").tenantOf(SUBJECT);

const inSless = (...args: string[]) => kubectl("--namespace", "sless", ...args);
const inServer = (...command: string[]) => inSless("exec", SERVER, "--", ...command);
const pods = async (component = "server") =>
  JSON.parse(
    await inSless("get", "pods", `--selector=app.kubernetes.io/component=${component}`, "--output=json"),
  ).items;

async function createNamespaces() {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "sless", labels } },
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "fission" } },
  );
}

async function waitForServer() {
  await waitForRollout(SERVER, "sless").catch(async (cause) => {
    const logs = await inSless("logs", "--selector=app.kubernetes.io/component=server", "--tail=20");
    throw new Error(`${cause.message}\n${logs}`);
  });
}

function installation() {
  const surroundings = new AsyncDisposableStack();
  let headers: Record<string, string>;

  beforeAll(async () => {
    await createNamespaces();
    const identity = surroundings.use(await startIdentityProvider());
    const database = surroundings.use(await startDatabase());
    headers = { authorization: `Bearer ${await identity.tokenFor(SUBJECT)}` };
    await publishServerImage(requiredValues.image.repository);
    const secret = requiredValues.database.existingSecret;
    await inSless("create", "secret", "generic", secret, `--from-literal=url=${database.url}`);
    await helm(["install", "sless", chartDirectory], {
      ...requiredValues,
      namespacePrefix: "team-",
      identity: { jwks: identity.jwks },
      fission: { staticTenancy: true, networkPolicy: true },
      ingress: { enabled: true, host: "functions.test" },
      // Nothing is uploaded here, so the folder need not be shared.
      settings: { SLESS_UPLOAD_DIR: "/tmp/uploads" },
      // On a busy machine kube-proxy may take longer than the default to notice that a pod is leaving.
      server: { drain: { delaySeconds: 15 } },
    });
    await waitForServer();
    await untilSuccess(() => fetch(`${API}/openapi.json`, { signal: AbortSignal.timeout(5000) }));
  }, 300_000);

  afterAll(() => surroundings.disposeAsync());

  test("a first request through the Service provisions its tenant", async () => {
    expect((await fetch(`${API}/auth`, { method: "POST" })).status).toBe(401);

    // A tenant that takes long is answered with 503, and asked to try again.
    await untilSuccess(async () => {
      const response = await fetch(`${API}/auth`, { method: "POST", headers });
      expect(await response.json()).toMatchObject({ base_url: `http://functions.test/fn/${namespace}` });
    });
    const fences = await kubectl("get", "quota,limits,netpol", "--namespace", namespace, "--output=name");
    expect(fences.trim().split("\n")).toEqual([
      "resourcequota/user-quota",
      "limitrange/user-limits",
      "networkpolicy.networking.k8s.io/deny-cross-tenant",
      "networkpolicy.networking.k8s.io/fission-fetchers",
    ]);
  });

  test("one of the operator's two pods leads, and reconciles a tenant's object", async () => {
    await waitForRollout("deployment/sless-operator", "sless");
    const names = (await pods("operator")).map(({ metadata }) => metadata.name);
    expect(names).toHaveLength(2);
    const spec = { type: "http", functionRef: "none" };
    await apply({
      apiVersion: "sless.io/v1alpha1",
      kind: "Trigger",
      metadata: { namespace, name: "web" },
      spec,
    });
    await untilSuccess(async () =>
      expect(
        await kubectl(
          "get",
          "triggers.sless.io/web",
          "--namespace",
          namespace,
          "--output=jsonpath={.status.message}",
        ),
      ).toContain("no function"),
    );
    const holder = await inSless("get", "lease/sless-operator", "--output=jsonpath={.spec.holderIdentity}");
    expect(names).toContain(holder.split("_")[0]);
  });

  test("the administrator's commands work in a pod", async () => {
    const tenants = JSON.parse(await inServer("sless", "tenants", "list", "--json"));
    expect(tenants).toMatchObject([{ sub: SUBJECT, namespace }]);
    expect(await inServer("sless", "usage", "--csv")).toStartWith("month,namespace");
  });

  test("the server is not root, has no capabilities, is under seccomp and cannot write its image", async () => {
    const status = await inServer("cat", "/proc/1/status");
    for (const line of ["Uid:\t65532", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"]) {
      expect(status).toContain(line);
    }
    expect(await inServer("cat", "/proc/1/mounts")).toMatch(/^\S+ \/ \S+ ro,/m);
  });

  test("each of two replicas has metrics, on a port of their own", async () => {
    const addresses = (await pods()).map(({ status }) => status.podIP);
    expect(addresses).toHaveLength(2);
    for (const address of addresses) {
      const metricsAt = async (port: number) => (await fetch(`http://${address}:${port}/metrics`)).text();
      await eventually(async () => expect(await metricsAt(9090)).toContain("sless_tenants 1"));
      expect(await metricsAt(8090)).not.toContain("sless_tenants");
    }
    await untilSuccess(async () => {
      expect(await inSless("get", "pdb/sless-server", "--output=jsonpath={.status.disruptionsAllowed}")).toBe(
        "1",
      );
    });
  });

  test("a rolling restart under load drops no request", async () => {
    const oldPods = (await pods()).map(({ metadata }) => metadata.name);
    const load = startLoad([
      { method: "POST", url: `${API}/auth`, headers },
      { method: "GET", url: `${API}/functions`, headers },
      { method: "GET", url: `${API}/packages`, headers },
      { method: "GET", url: `${API}/usage`, headers },
    ]);
    try {
      await inSless("rollout", "restart", SERVER);
      await waitForServer();
      await inSless("wait", "--for=delete", `--timeout=${PATIENCE_MS}ms`, "pods", ...oldPods);
    } finally {
      await load.stop();
    }

    console.log("Answers during the restart:", load.outcomes);
    expect(load.outcomes).toEqual({ 200: expect.any(Number) });
    const replaced = (await pods()).filter(({ metadata }) => !oldPods.includes(metadata.name));
    expect(replaced).toHaveLength(2);
  }, 300_000);

  test("uninstalling removes all that the chart made, and keeps the tenants", async () => {
    const kinds = [
      "deployments,services,ingresses,pdb,netpol,serviceaccounts,roles,rolebindings",
      "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings",
    ].join();
    const remains = () =>
      kubectl("get", kinds, "--all-namespaces", "--selector=app.kubernetes.io/name=sless", "--output=name");
    expect(await remains()).toContain("clusterrole.rbac.authorization.k8s.io/sless-server");

    await helm(["uninstall", "sless"]);

    await untilSuccess(async () => expect(await remains()).toBe(""));
    expect(await kubectl("get", "namespace", namespace, "--output=jsonpath={.status.phase}")).toBe("Active");
  });
}

describeInCluster("an installation", () => {
  describeWith(["helm", ...postgresTools], "with two replicas and PostgreSQL", installation);
});
