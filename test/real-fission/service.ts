// The chart's own pods beside Fission, with PostgreSQL, RabbitMQ and S3. docs/compatibility.md says how to run these suites.
import { afterAll, beforeAll, setDefaultTimeout } from "bun:test";
import { join } from "node:path";
import { FIRST_TENANT } from "#app/data-directory.ts";
import { setUpTerraform } from "#app/terraform-setup.ts";
import { TenantNames } from "#auth/tenant.ts";
import { Installation } from "#backends/fission/cluster/installation.ts";
import * as kinds from "#backends/fission/objects/kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { Pods } from "#store/pods.ts";
import type { ObjectKey } from "#store/store.ts";
import { KeyedLock, once } from "#support/async.ts";
import { chartDirectory, helm, requiredValues } from "#test/chart.ts";
import { scratchDirectory } from "#test/files.ts";
import { RabbitMq } from "#test/rabbitmq.ts";
import { S3Server } from "#test/s3.ts";
import { Tenant } from "#test/server.ts";
import { apply, kubectl, untilSuccess, waitForRollout } from "../cluster/harness/kubectl.ts";
import { KUBECONFIG } from "../cluster/harness/layout.ts";
import {
  publishServerImage,
  relayed,
  startDatabase,
  startIdentityProvider,
} from "../cluster/surroundings.ts";

export const PATIENCE_MS = 600_000;
const URL = "http://sless.sless.svc.cluster.local";
const SERVERS = ["--namespace=sless", "--selector=app.kubernetes.io/component=server"];

export const clusterStore = once(async () => {
  const { connection } = await connectToCluster({ kubeconfigPath: KUBECONFIG }, { onSecret() {} });
  return new KubernetesStore(new ApiClient(connection));
});

export async function hasStaticTenancy() {
  return (await new Installation(await clusterStore(), "fission").tenancy()) === "static";
}

async function waitUntilServing() {
  for (const role of ["server", "operator"]) await waitForRollout(`deployment/sless-${role}`, "sless");
  await untilSuccess(() => fetch(`${URL}/health`, { signal: AbortSignal.timeout(5000) }));
}

/** It takes the place of any earlier installation. What it starts lasts as long as the cluster. */
async function installChart(settings: object) {
  const [s3, broker] = [new S3Server(), new RabbitMq()];
  const [identity, database] = await Promise.all([
    startIdentityProvider(),
    startDatabase(),
    s3.start(),
    broker.start(),
    publishServerImage(requiredValues.image.repository),
    helm(["uninstall", "sless", "--ignore-not-found", "--wait"]),
  ]);
  const { accessKey, secretKey } = (await s3.bucket("uploads")).options;
  const secrets = {
    "sless-database": { url: database.url },
    s3: { accessKey, secretKey },
    broker: { url: await relayed("broker", broker.url) },
  };
  await apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "sless" } },
    ...Object.entries(secrets).map(([name, stringData]) => ({
      ...{ apiVersion: "v1", kind: "Secret" },
      metadata: { namespace: "sless", name },
      stringData,
    })),
  );
  const policies = await kubectl("get", "networkpolicies", "--namespace=fission", "--output=name");
  // The node has two processors to promise.
  const resources = { requests: { cpu: "10m" } };
  await helm(["install", "sless", chartDirectory], {
    image: { ...requiredValues.image, pullPolicy: "Always" },
    database: requiredValues.database,
    identity: { jwks: identity.jwks },
    fission: { staticTenancy: await hasStaticTenancy(), networkPolicy: policies !== "" },
    publicUrl: URL,
    s3: { existingSecret: "s3" },
    rabbitmq: { existingSecret: "broker" },
    server: { resources },
    operator: { resources },
    settings: {
      ...settings,
      SLESS_ROOT_TENANT: FIRST_TENANT,
      SLESS_S3_BUCKET: "uploads",
      SLESS_S3_ENDPOINT: await relayed("s3", s3.endpoint),
    },
  });
  await waitUntilServing();
  return identity;
}

let installing: ReturnType<typeof installChart>;

/** The first caller's settings count. */
export function install(settings = {}) {
  installing ??= installChart(settings);
  return installing;
}

class ClusterTenant extends Tenant {
  override async stored(): Promise<string[]> {
    const lists = Object.values(kinds).map(async (kind) => {
      const { items } = await this.store.list(kind, { namespace: this.namespace });
      return items.map(({ metadata }) => `${kind.plural}/${metadata.name}`);
    });
    return (await Promise.all(lists)).flat().sort();
  }
}

/** With static tenancy each change of the tenants restarts Fission, which takes v1.22 over 30 s. These share restarts. */
const BATCH_SIZE = 16;
const signedUpAhead: string[] = [];
const WORKLOADS = [
  ...["triggers", "functionjobs", "services", "functions"].map((plural) => `${plural}.sless.io`),
  ...["timetriggers", "httptriggers", "functions", "packages", "environments"].map(
    (plural) => `${plural}.fission.io`,
  ),
];
const batches = new KeyedLock();

export class Service {
  readonly url = URL;
  readonly variables: Record<string, string>;
  readonly #namespaces: string[] = [];

  constructor() {
    const folder = scratchDirectory();
    setUpTerraform({ file: (name) => join(folder, name) }, { endpoint: URL, token: "" });
    this.variables = { FISSION_ENDPOINT: URL, TF_CLI_CONFIG_FILE: join(folder, "terraformrc") };
  }

  /** Runs one of the administrator's commands in a server's pod. */
  administer(...args: string[]) {
    return kubectl("exec", "--namespace=sless", "deployment/sless-server", "--", "sless", ...args);
  }

  async serverUrls() {
    const addresses = await kubectl("get", "pods", ...SERVERS, "--output=jsonpath={.items[*].status.podIP}");
    return addresses.split(" ").map((address) => `http://${address}:8090`);
  }

  /** Kills both servers. */
  async crash() {
    await kubectl("delete", "pods", ...SERVERS, "--force", "--grace-period=0");
    await untilSuccess(() => kubectl("wait", "pods", ...SERVERS, "--for=condition=Ready"));
    await waitUntilServing();
  }

  async whileDown(work: () => Promise<void>) {
    await kubectl("scale", "deployment", ...SERVERS, "--replicas=0");
    await kubectl("wait", "pods", ...SERVERS, "--for=delete", "--timeout=2m");
    await work();
    await kubectl("scale", "deployment", ...SERVERS, "--replicas=2");
    await waitUntilServing();
  }

  /** With a `sub`, it is this call that signs the tenant up. */
  async signUp(sub?: string): Promise<Tenant> {
    const tenant = await this.#signIn(sub ?? (await this.#nextSub()));
    this.#namespaces.push(tenant.namespace);
    return tenant;
  }

  async #nextSub(): Promise<string> {
    if (!(await hasStaticTenancy())) return crypto.randomUUID();
    return batches.run("tenants", async () => {
      if (signedUpAhead.length === 0) {
        const subs = Array.from({ length: BATCH_SIZE }, () => crypto.randomUUID());
        await Promise.all(subs.map((sub) => this.#signIn(sub)));
        signedUpAhead.push(...subs);
      }
      return signedUpAhead.pop();
    });
  }

  async #signIn(sub: string): Promise<Tenant> {
    const { namespace } = new TenantNames("fission-").tenantOf(sub);
    const tenant = new ClusterTenant(this, namespace, await (await install()).tokenFor(sub));
    await tenant.platform.signIn();
    return tenant;
  }

  /** The pods that Fission keeps for a function, but for those that are ending. */
  async podsOf({ namespace, name }: ObjectKey) {
    const { items } = await (await clusterStore()).list(Pods, { namespace, labels: { functionName: name } });
    return items.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** With static tenancy they are only emptied, which restarts nothing. */
  async deleteTenants() {
    const remove = (await hasStaticTenancy())
      ? (name: string) => kubectl("delete", WORKLOADS.join(), "--all", `--namespace=${name}`)
      : (name: string) => this.administer("tenants", "delete", name, "--yes");
    await Promise.all(this.#namespaces.map(remove));
  }
}

/** All files share one installation, and each deletes its own tenants. */
export function sharedService() {
  const service = new Service();
  setDefaultTimeout(PATIENCE_MS);
  beforeAll(() => install(), PATIENCE_MS);
  afterAll(() => service.deleteTenants(), PATIENCE_MS);
  return service;
}
