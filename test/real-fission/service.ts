import { expect } from "bun:test";
import { join } from "node:path";
import { SignJWT } from "jose";
import { setUpTerraform } from "#app/terraform-setup.ts";
import { TenantNames } from "#auth/tenant.ts";
import { Installation } from "#backends/fission/cluster/installation.ts";
import * as kinds from "#backends/fission/objects/kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { Pods } from "#store/pods.ts";
import type { ObjectKey } from "#store/store.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { runSless, spawnSless, Tenant } from "#test/server.ts";

const KUBECONFIG = process.env.SLESS_CONFORMANCE_KUBECONFIG;
if (!KUBECONFIG)
  throw new Error("Set SLESS_CONFORMANCE_KUBECONFIG to a kubeconfig of the server's service account.");

export async function clusterStore() {
  const { connection } = await connectToCluster({ kubeconfigPath: KUBECONFIG }, { onSecret() {} });
  return new KubernetesStore(new ApiClient(connection));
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

/** A real `sless server` on loopback, with an identity API that accepts every token. */
export class Service {
  readonly url = `http://127.0.0.1:${freePorts(1)[0]}`;
  readonly variables: Record<string, string>;
  readonly #identity = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  readonly #namespaces: string[] = [];
  readonly settings: Record<string, string | undefined>;
  #process?: ReturnType<typeof spawnSless>;

  constructor(settings: Record<string, string>) {
    this.settings = { ...settings, KUBECONFIG, SLESS_DATA_DIR: scratchDirectory() };
    const folder = scratchDirectory();
    setUpTerraform({ file: (name) => join(folder, name) }, { endpoint: this.url, token: "" });
    this.variables = { FISSION_ENDPOINT: this.url, TF_CLI_CONFIG_FILE: join(folder, "terraformrc") };
  }

  async start() {
    this.#process = spawnSless(["server", "--host", "127.0.0.1"], {
      ...this.settings,
      PORT: new URL(this.url).port,
      SLESS_PUBLIC_URL: this.url,
      SLESS_METRICS_PORT: "0",
      SLESS_LOG_LEVEL: "warn",
      SLESS_DRAIN_DELAY: "0s",
      NUBES_ENDPOINT: this.#identity.url.href,
    });
    void this.#process.stderr.pipeTo(
      new WritableStream({ write: (chunk) => void process.stderr.write(chunk) }),
    );
    await eventually(() => fetch(`${this.url}/health/ready`));
  }

  async crash() {
    this.#process?.kill("SIGKILL");
    await this.#process?.exited;
    await this.start();
  }

  async whileDown(work: () => Promise<void>) {
    this.#process?.kill();
    await this.#process?.exited;
    await work();
    await this.start();
  }

  async signUp(sub: string = crypto.randomUUID()): Promise<Tenant> {
    const token = await new SignJWT({ sub, iss: "test" })
      .setProtectedHeader({ alg: "HS256" })
      .setExpirationTime("2h")
      .sign(new Uint8Array(32));
    const tenant = new ClusterTenant(this, new TenantNames("fission-").tenantOf(sub).namespace, token);
    this.#namespaces.push(tenant.namespace);
    expect(await tenant.api("POST /auth")).toMatchObject({ status: 200 });
    return tenant;
  }

  async hasStaticTenancy() {
    const namespace = process.env.FISSION_SYSTEM_NAMESPACE ?? "fission";
    return (await new Installation(await clusterStore(), namespace).tenancy()) === "static";
  }

  /** The pods that Fission keeps for a function, but for those that are ending. */
  async podsOf({ namespace, name }: ObjectKey) {
    const { items } = await (await clusterStore()).list(Pods, { namespace, labels: { functionName: name } });
    return items.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** Deletes the tenants that signed up. */
  async stop() {
    this.#process?.kill();
    await this.#process?.exited;
    for (const namespace of this.#namespaces)
      await runSless(["tenants", "delete", namespace, "--yes", "--kubeconfig", KUBECONFIG], this.settings);
    await this.#identity.stop();
  }
}
