// The chart with the pods driver and no Fission: two servers, two operators, and all that they need.
import { TenantNames } from "#auth/tenant.ts";
import { chartDirectory, helm, requiredValues } from "#test/chart.ts";
import { S3Server } from "#test/s3.ts";
import { Tenant } from "#test/server.ts";
import { apply, kubectl, untilSuccess, waitForRollout } from "../harness/kubectl.ts";
import { publishServerImage, relayed, startDatabase, startIdentityProvider } from "../surroundings.ts";
import { CRANE_IMAGE, PRIVATE_REGISTRY, passwords, publishDriverImages } from "./images.ts";
import { startRegistries } from "./registries.ts";

const ENDPOINT = "http://sless.sless.svc.cluster.local";

export const IDLE_SEC = 10;

function secret(name: string, stringData: object) {
  return { apiVersion: "v1", kind: "Secret", metadata: { namespace: "sless", name }, stringData };
}

export async function install({ brokerUrl }: { brokerUrl?: Promise<string> } = {}) {
  const surroundings = new AsyncDisposableStack();
  const s3 = surroundings.adopt(new S3Server(), (server) => server.stop());
  const [identity, database] = await Promise.all([
    startIdentityProvider().then((provider) => surroundings.use(provider)),
    startDatabase().then((database) => surroundings.use(database)),
    s3.start(),
    publishServerImage(requiredValues.image.repository),
    publishDriverImages(),
  ]);
  const bucket = await s3.bucket("uploads");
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
      ...surroundings.use(startRegistries()).settings,
      SLESS_S3_BUCKET: "uploads",
      SLESS_S3_ENDPOINT: await relayed("s3", s3.endpoint),
      SLESS_REGISTRY_INSECURE: true,
      SLESS_CRANE_IMAGE: CRANE_IMAGE,
      SLESS_IDLE_TIMEOUT: `${IDLE_SEC}s`,
      SLESS_CONTAINER_REQUESTS_CPU: "10m",
    },
  });
  for (const role of ["server", "operator"]) await waitForRollout(`deployment/sless-${role}`, "sless");
  await untilSuccess(() => fetch(`${ENDPOINT}/health`, { signal: AbortSignal.timeout(5000) }));

  return {
    async newTenant() {
      const sub = crypto.randomUUID();
      const { namespace } = new TenantNames("fission-").tenantOf(sub);
      const tenant = new Tenant({ url: ENDPOINT }, namespace, await identity.tokenFor(sub));
      await tenant.platform.signIn();
      // So that Kubernetes itself holds every pod to the restricted profile.
      await kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted");
      return tenant;
    },

    async leftovers({ namespace }: Tenant) {
      const kinds =
        "deployments,replicasets,pods,services,endpointslices,hpa,jobs,cronjobs,secrets,configmaps";
      const elsewhere = ["--all-namespaces", `--selector=sless.io/tenant-namespace=${namespace}`];
      const listings = await Promise.all([
        kubectl("get", kinds, "--namespace", namespace, "--output=name"),
        kubectl("get", "jobs,pods,ingresses", ...elsewhere, "--output=name"),
      ]);
      const uploads = (await bucket.keys()).filter((key) => key.startsWith(namespace));
      // The login to the registry and Kubernetes' certificate are the tenant's, not any one function's.
      return [...listings.join("").split("\n"), ...uploads].filter(
        (name) => name && !["secret/sless-platform-pull", "configmap/kube-root-ca.crt"].includes(name),
      );
    },

    [Symbol.asyncDispose]: () => surroundings.disposeAsync(),
  };
}
