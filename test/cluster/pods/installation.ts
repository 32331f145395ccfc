// The chart with the pods driver and no Fission: two servers, two operators, and all that they need.
import { TenantNames } from "#auth/tenant.ts";
import { Autoscalers, CronJobs, Jobs, TENANT } from "#backends/pods/kinds.ts";
import type { LanguageName } from "#languages/index.ts";
import {
  ConfigMaps,
  Deployments,
  EndpointSlices,
  Ingresses,
  kindOf,
  Namespaces,
  Secrets,
  Services,
} from "#store/core-kinds.ts";
import { Pods } from "#store/pods.ts";
import { modify } from "#store/writes.ts";
import { chartDirectory, helm, requiredValues } from "#test/chart.ts";
import { S3Server } from "#test/s3.ts";
import { Tenant } from "#test/server.ts";
import { apply, kubectl, untilSuccess, waitForRollout } from "../harness/kubectl.ts";
import { publishServerImage, relayed, startDatabase, startIdentityProvider } from "../surroundings.ts";
import { clusterStore, listed, namesOf } from "./api.ts";
import { startProxy } from "./faults.ts";
import { CRANE_IMAGE, PRIVATE_REGISTRY, passwords, publishDriverImages } from "./images.ts";
import { startMirrors } from "./mirrors.ts";
import { startRegistries } from "./registries.ts";

const ENDPOINT = "http://sless.sless.svc.cluster.local";

export const IDLE_SEC = 10;

function secret(name: string, stringData: object) {
  return { apiVersion: "v1", kind: "Secret", metadata: { namespace: "sless", name }, stringData };
}

const IN_TENANT = [
  ...[Deployments, kindOf("apps/v1", "ReplicaSet"), Pods, Services, EndpointSlices],
  ...[Autoscalers, Jobs, CronJobs, Secrets, ConfigMaps],
];

/** These are the tenant's, not any one function's. */
const TENANTS_OWN = [
  "secret/sless-platform-pull",
  "secret/sless-platform-image-key",
  "configmap/kube-root-ca.crt",
];

/** The lines of the servers' or the operators' logs that have this text. */
export async function logsOf(role: "server" | "operator", text: string) {
  const log = await kubectl(
    "logs",
    "--namespace=sless",
    `--selector=app.kubernetes.io/component=${role}`,
    "--tail=-1",
  );
  return log.split("\n").flatMap((line) => (line.includes(text) ? JSON.parse(line) : []));
}

/** Of one series, at each server and operator. */
export async function scraped(series: string) {
  const pods = await listed(Pods, "sless");
  const texts = await Promise.all(
    pods.map(async ({ status }) => (await fetch(`http://${status.podIP}:9090/metrics`)).text()),
  );
  return texts.map((text) => Number(text.split(`\n${series} `)[1].split("\n")[0]));
}

export type Installation = Awaited<ReturnType<typeof install>>;

export async function install({
  brokerUrl,
  languages,
}: {
  brokerUrl?: Promise<string>;
  languages?: LanguageName[];
} = {}) {
  const surroundings = new AsyncDisposableStack();
  const s3 = surroundings.adopt(new S3Server(), (server) => server.stop());
  const [identity, database] = await Promise.all([
    startIdentityProvider().then((provider) => surroundings.use(provider)),
    startDatabase().then((database) => surroundings.use(database)),
    s3.start(),
    publishServerImage(requiredValues.image.repository),
    publishDriverImages(languages),
  ]);
  const bucket = await s3.bucket("uploads");
  const s3Port = await startProxy(s3.endpoint, { host: "127.0.0.1", port: 0 });
  const registries = surroundings.use(startRegistries());
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "sless", labels } });
  await apply(
    secret("sless-database", { url: database.url }),
    secret("s3", { accessKey: bucket.options.accessKey, secretKey: bucket.options.secretKey }),
    secret("registry", { push: `push:${passwords.push}`, pull: `pull:${passwords.pull}` }),
    secret("broker", { url: brokerUrl ? await relayed("broker", await brokerUrl) : "" }),
  );
  await helm(["install", "sless", chartDirectory], {
    ...requiredValues,
    driver: "pods",
    fission: { enabled: false },
    identity: { jwks: identity.jwks },
    // With no public URL each route gets an Ingress. No controller runs here, so the host is the Service's own.
    ingress: { host: new URL(ENDPOINT).host },
    pods: { registry: PRIVATE_REGISTRY, existingSecret: "registry" },
    s3: { existingSecret: "s3" },
    rabbitmq: { existingSecret: "broker" },
    // The node has two processors to promise.
    server: { resources: { requests: { cpu: "10m" } } },
    operator: { resources: { requests: { cpu: "10m" } } },
    settings: {
      ...registries.settings,
      ...(languages && surroundings.use(await startMirrors()).settings),
      // The parity suite has five functions for each door.
      MAX_FUNCTIONS_PER_USER: 30,
      SLESS_SWEEP_AFTER: "5s",
      SLESS_S3_BUCKET: "uploads",
      SLESS_S3_ENDPOINT: await relayed("s3", `http://127.0.0.1:${s3Port}`),
      SLESS_REGISTRY_INSECURE: true,
      SLESS_CRANE_IMAGE: CRANE_IMAGE,
      SLESS_IDLE_TIMEOUT: `${IDLE_SEC}s`,
      SLESS_CONTAINER_REQUESTS_CPU: "10m",
    },
  });
  for (const role of ["server", "operator"]) await waitForRollout(`deployment/sless-${role}`, "sless");
  await untilSuccess(() => fetch(`${ENDPOINT}/health`, { signal: AbortSignal.timeout(5000) }));

  return {
    npmRegistry: registries.settings.SLESS_NPM_REGISTRY,

    async newTenant() {
      const sub = crypto.randomUUID();
      const { namespace } = new TenantNames("fission-").tenantOf(sub);
      const tenant = new Tenant({ url: ENDPOINT }, namespace, await identity.tokenFor(sub));
      await tenant.platform.signIn();
      // So that Kubernetes itself holds every pod to the restricted profile.
      await modify(await clusterStore(), Namespaces, { namespace: "", name: namespace }, ({ metadata }) =>
        Object.assign(metadata.labels, labels),
      );
      return tenant;
    },

    async leftovers({ namespace }: Tenant) {
      const listings = await Promise.all([
        namesOf(IN_TENANT, namespace),
        namesOf([Jobs, Pods, Ingresses], undefined, { [TENANT]: namespace }),
      ]);
      const uploads = (await bucket.keys()).filter((key) => key.startsWith(namespace));
      return [...listings.flat(), ...uploads].filter((name) => !TENANTS_OWN.includes(name));
    },

    [Symbol.asyncDispose]: () => surroundings.disposeAsync(),
  };
}
