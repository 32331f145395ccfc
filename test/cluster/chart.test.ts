import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "#app/assets.ts";
import { readSettings, settingNames } from "#app/settings.ts";
import { chartDirectory, helm, renderChart, requiredValues } from "#test/chart.ts";
import { describeWith } from "#test/tools.ts";
import { crdDirectory, crdFiles } from "../../scripts/crds.ts";

const jwks = { url: "https://identity.test/keys", issuer: "https://identity.test", audience: "sless" };

const LOGINS = ["SLESS_REGISTRY_PUSH_LOGIN", "SLESS_REGISTRY_PULL_LOGIN"];
const pods = {
  driver: "pods",
  pods: { registry: "registry.test/sless", existingSecret: "registry" },
  settings: { SLESS_S3_BUCKET: "code" },
};

const ofKind = (objects, kind: string) => objects.filter((object) => object.kind === kind);

const podOf = (objects, name: string) =>
  ofKind(objects, "Deployment").find(({ metadata }) => metadata.name === name)?.spec.template;

async function variablesOf(values: object) {
  const { env } = podOf(await renderChart(values), "sless-server").spec.containers[0];
  return Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom.secretKeyRef]));
}

test("the chart's CRDs are up to date (npm run generate:crds)", () => {
  const stored = readdirSync(crdDirectory).map((name) => [
    name,
    readFileSync(join(crdDirectory, name), "utf8"),
  ]);
  expect(Object.fromEntries(stored)).toEqual(crdFiles());
});

describeWith(["helm"], "the Helm chart", () => {
  test("passes Helm's lint, and has the product's version", async () => {
    expect(await helm(["lint", "--strict", chartDirectory], requiredValues)).toContain("0 chart(s) failed");
    const chart = Bun.YAML.parse(await Bun.file(join(chartDirectory, "Chart.yaml")).text());
    expect(chart).toMatchObject({ version: VERSION, appVersion: VERSION });
  });

  test("pods spread and leave a lost node soon, beside what the administrator asks for", async () => {
    const patient = { key: "node.kubernetes.io/not-ready", operator: "Exists" };
    const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [] } };
    const server = { tolerations: [patient], affinity: { nodeAffinity } };
    const objects = await renderChart({ ...pods, server, operator: { affinity: { podAntiAffinity: {} } } });
    expect(podOf(objects, "sless-server").spec).toMatchObject({
      tolerations: [patient, { key: "node.kubernetes.io/unreachable", tolerationSeconds: 15 }],
      topologySpreadConstraints: [{ topologyKey: "kubernetes.io/hostname" }],
      affinity: { nodeAffinity, podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{}] } },
    });
    expect(podOf(objects, "sless-operator").spec.affinity).toEqual({ podAntiAffinity: {} });
  });

  test.each([
    [{ server: { replica: 3 } }, /schema.*replica/s],
    [{ settings: { MAX_FUNCTIONS: 5 } }, /schema.*MAX_FUNCTIONS/s],
    [{ settings: { FISSION_TEST_MODE: "true" } }, /schema.*FISSION_TEST_MODE/s],
    [{ namespacePrefix: ".*" }, /schema.*namespacePrefix/s],
    [{ image: {} }, /Set image.repository/],
    [{ database: {} }, /More than one replica needs PostgreSQL/],
    [{ identity: {} }, /Set identity.jwks.url or identity.endpoint/],
    [{ identity: { jwks, endpoint: jwks.issuer } }, /not both/],
    [{ identity: { jwks: { url: jwks.url } } }, /needs identity.jwks.issuer/],
    [{ ingress: { enabled: true } }, /needs ingress.host/],
    [{ driver: "pods" }, /needs pods.registry/],
    [{ fission: { enabled: false } }, /needs driver=pods/],
  ])("refuses %j", async (values, complaint) => {
    await expect(renderChart(values)).rejects.toThrow(complaint);
  });

  test("one replica needs no database, and its settings reach the server as they were given", async () => {
    const variables = await variablesOf({
      database: {},
      server: { replicas: 1 },
      ingress: { enabled: true, host: "functions.test", tlsSecret: "certificate" },
      settings: { SLESS_RATE_LIMIT: 0, SLESS_MAX_ARCHIVE_FILES: 1_000_000, SLESS_ROOT_TENANT: 'a: "b"' },
    });
    expect(variables.SLESS_MAX_ARCHIVE_FILES).toBe("1000000");
    expect(readSettings(variables)).toMatchObject({
      SLESS_RATE_LIMIT: 0,
      SLESS_ROOT_TENANT: 'a: "b"',
      SLESS_PUBLIC_URL: "https://functions.test",
    });
  });

  test("has a value for each setting but the ports, test mode and ACME, and takes secrets by reference", async () => {
    const variables = await variablesOf({
      ...pods,
      identity: { jwks, oidcClientId: "sless" },
      ingress: { enabled: true, host: "functions.test", className: "nginx", clusterIssuer: "acme" },
      appsDomain: "apps.test",
      fission: { routerAccount: { existingSecret: "router" } },
      rabbitmq: { existingSecret: "broker" },
      s3: { existingSecret: "bucket" },
      review: { existingSecret: "reviewer" },
    });
    expect(variables).toMatchObject({
      SLESS_S3_SECRET_KEY: { name: "bucket", key: "secretKey" },
      SLESS_REVIEW_KEY: { name: "reviewer", key: "key" },
      SLESS_DATABASE_URL: { name: "sless-database", key: "url" },
      SLESS_ROUTER_PASSWORD: { name: "router", key: "password" },
    });

    const schema = await Bun.file(join(chartDirectory, "values.schema.json")).json();
    const free = Object.keys(schema.properties.settings.properties);
    const offered = new Set([...Object.keys(variables), "NUBES_ENDPOINT", ...free]);
    expect(new Set(settingNames).difference(offered)).toEqual(
      new Set([
        "PORT",
        "SLESS_METRICS_PORT",
        "FISSION_TEST_MODE",
        "SLESS_ACME_URL",
        "SLESS_ACME_EMAIL",
        "SLESS_HTTPS_PORT",
        "SLESS_FUNCTION_NETWORK",
      ]),
    );
    expect(settingNames).toEqual(expect.arrayContaining(free));
  });

  test("the operator comes with a place for uploads, and has the server's settings and volumes", async () => {
    expect(podOf(await renderChart(), "sless-operator")).toBeUndefined();
    expect(
      podOf(await renderChart({ settings: { SLESS_S3_BUCKET: "code" } }), "sless-operator"),
    ).toBeDefined();

    const objects = await renderChart({
      settings: { SLESS_UPLOAD_DIR: "/uploads" },
      fission: { networkPolicy: true },
      server: {
        extraVolumes: [{ name: "uploads", persistentVolumeClaim: { claimName: "uploads" } }],
        extraVolumeMounts: [{ name: "uploads", mountPath: "/uploads" }],
      },
      operator: { nodeSelector: { pool: "system" } },
    });
    const [server, operator] = [podOf(objects, "sless-server"), podOf(objects, "sless-operator")];
    const { env, volumeMounts, securityContext } = server.spec.containers[0];
    expect(operator.spec).toMatchObject({
      serviceAccountName: "sless-operator",
      nodeSelector: { pool: "system" },
      securityContext: { runAsNonRoot: true },
      volumes: server.spec.volumes,
      containers: [{ args: ["operator"], env, volumeMounts, securityContext }],
    });
    expect(server.spec.nodeSelector).toBeUndefined();
    const admitted = ofKind(objects, "NetworkPolicy").map(
      ({ spec }) => spec.ingress[0].from[0].podSelector.matchExpressions[0].values,
    );
    expect(admitted).toEqual(
      Array(3).fill(["server", operator.metadata.labels["app.kubernetes.io/component"]]),
    );
  });

  test("without Fission nothing goes in its namespace, and both that build can log in to the registry", async () => {
    const objects = await renderChart({ ...pods, fission: { enabled: false } });
    expect(objects.map(({ metadata }) => metadata.namespace)).not.toContain("fission");
    const loginsOf = (name: string) =>
      podOf(objects, name)
        .spec.containers[0].env.map(({ name }) => name)
        .filter((name) => name.endsWith("_LOGIN"));
    expect([loginsOf("sless-server"), loginsOf("sless-operator")]).toEqual([LOGINS, LOGINS]);
  });

  test("builds get more peers on every port, and more rules on theirs", async () => {
    const peer = { ipBlock: { cidr: "10.0.5.0/24" } };
    const rule = { to: [{ ipBlock: { cidr: "10.0.6.7/32" } }], ports: [{ port: 5000 }] };
    const objects = await renderChart({ ...pods, pods: { ...pods.pods, buildEgress: [peer, rule] } });
    const { spec } = ofKind(objects, "NetworkPolicy").find(({ metadata }) => metadata.name === "builds");
    expect(spec.egress.slice(-2)).toEqual([{ to: [peer] }, rule]);
  });

  test("functions' own hosts get a wildcard rule, and proxies are trusted only behind a ClusterIP", async () => {
    const ingress = { enabled: true, host: "functions.test", appsTlsSecret: "wildcard" };
    const [{ spec }] = ofKind(await renderChart({ ingress, appsDomain: "apps.test" }), "Ingress");
    expect(spec.rules.map(({ host }) => host)).toEqual(["functions.test", "*.apps.test"]);
    expect(spec.tls).toEqual([{ hosts: ["*.apps.test"], secretName: "wildcard" }]);

    const trusted = async (values: object) =>
      readSettings({ SLESS_TRUSTED_PROXIES: (await variablesOf(values)).SLESS_TRUSTED_PROXIES })
        .SLESS_TRUSTED_PROXIES;
    expect(await trusted({})).toContain("10.0.0.0/8");
    expect(await trusted({ service: { type: "LoadBalancer" } })).toEqual([]);
    expect(await trusted({ trustedProxies: ["10.1.0.0/16", "::1"] })).toEqual(["10.1.0.0/16", "::1"]);
  });

  test("the Ingress leads to the server's own port and nowhere else", async () => {
    const objects = await renderChart({ ingress: { enabled: true, host: "functions.test" } });
    const paths = ofKind(objects, "Ingress").flatMap(({ spec }) =>
      spec.rules.flatMap(({ http }) => http.paths),
    );
    expect(paths).toMatchObject([{ backend: { service: { name: "sless", port: { name: "http" } } } }]);
    const service = ofKind(objects, "Service").find(({ metadata }) => metadata.name === "sless");
    expect(service.spec.ports).toEqual([{ name: "http", port: 80, targetPort: "http" }]);
  });

  test("only static tenancy lets the server edit Fission or bind its roles", async () => {
    const rendered = async (staticTenancy: boolean) =>
      JSON.stringify(await renderChart({ fission: { staticTenancy } }));
    const rights = /sless-namespace-list|sless-fission-/;
    expect(await rendered(true)).toMatch(rights);
    expect(await rendered(false)).not.toMatch(rights);
  });
});
