import { afterAll, beforeAll } from "bun:test";
import { join } from "node:path";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { groupPath, KubernetesStore } from "#store/kubernetes/store.ts";
import { type Certificate, issueCertificate } from "./certificates.ts";
import { Daemon } from "./daemon.ts";
import { eventually } from "./eventually.ts";
import { scratchDirectory } from "./files.ts";
import { type FissionVersion, fissionResources, generatedCrds, upstreamCrds } from "./fission-crds.ts";
import { freePorts } from "./ports.ts";
import type { Tool } from "./tools.ts";

export const controlPlaneTools: Tool[] = ["etcd", "kube-apiserver", "kube-controller-manager", "openssl"];

export interface ControlPlaneOptions {
  /** Whose CRDs to install: v1.22.0 unless given. */
  fission?: FissionVersion;
  /** Uses CRDs made from our schemas, even where Fission's own are at hand. */
  generatedCrds?: boolean;
  /** Further CRDs, installed in time for the controller manager to know of them. */
  crds?: Manifest[];
  /** Needed for quotas, garbage collection and deleting namespaces. */
  controllerManager?: boolean;
  /** The Pod Security level of a namespace that has no label. */
  podSecurity?: "baseline" | "restricted";
}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

/** A real etcd and kube-apiserver on loopback. There is no node, and Fission itself does not run. */
export class ControlPlane {
  url = "";
  kubeconfigPath = "";
  /** Signs the server's certificate, and those that it accepts from clients. */
  authority: Certificate;
  /** The administrator's. */
  readonly token = `admin-${crypto.randomUUID()}`;
  client: ApiClient;
  store: KubernetesStore;
  readonly #daemons: Daemon[] = [];
  #apiServer: Daemon;
  #apiServerFlags: Record<string, string>;

  constructor(readonly options: ControlPlaneOptions = {}) {}

  async start() {
    this.authority = issueCertificate("/CN=test-authority");
    // Another process can take a port between our choosing it and the server's binding it.
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#startServers();
        break;
      } catch (error) {
        await this.stop();
        if (attempt === 3 || !String(error).includes("address already in use")) throw error;
      }
    }
    this.kubeconfigPath = this.writeKubeconfig({ token: this.token });
    await this.apply(this.options.crds ?? []);
    await this.#installFission();
    // Started any earlier, it makes quotas on Fission's kinds refuse every write for minutes.
    if (this.options.controllerManager) await this.#startControllers();
    return this;
  }

  async stop() {
    await Promise.all(this.#daemons.splice(0).map((daemon) => daemon.stop()));
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
  }

  /** Kills it, cutting every connection. etcd keeps the data for `resumeApiServer`. */
  async haltApiServer() {
    this.#daemons.splice(this.#daemons.indexOf(this.#apiServer), 1);
    await this.#apiServer.stop();
  }

  async resumeApiServer() {
    this.#apiServer = this.#run("kube-apiserver", this.#apiServerFlags);
    await this.#apiServer.until(async () => (await this.client.fetch({ path: "/readyz" })).ok);
  }

  /** Server-side apply, in order. */
  async apply<T extends Manifest>(objects: T[]) {
    for (const object of objects) {
      const group = groupPath(object);
      const { resources } = await this.client.json({ path: group });
      const { name, namespaced } = resources.find((it) => it.kind === object.kind && !it.name.includes("/"));
      const scope = namespaced ? `/namespaces/${object.metadata.namespace ?? "default"}` : "";
      await this.client.json({
        method: "PATCH",
        path: `${group}${scope}/${name}/${object.metadata.name}`,
        query: { fieldManager: "test", fieldValidation: "Strict", force: "true" },
        headers: { "content-type": "application/apply-patch+yaml" },
        json: object,
      });
    }
  }

  /** A new namespace, as a scenario's target. */
  async namespace() {
    const namespace = `test-${crypto.randomUUID().slice(0, 8)}`;
    await this.apply([{ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }]);
    const { store } = this;
    const kinds = [...fissionResources.map(({ kind }) => kind), Secrets, ConfigMaps];
    const namesOf = async (kind) =>
      (await store.list(kind, { namespace })).items.map(({ metadata }) => `${kind.plural}/${metadata.name}`);
    return {
      namespace,
      store,
      key: (name: string) => ({ namespace, name }),
      variables: { KUBECONFIG: this.kubeconfigPath, FISSION_NAMESPACE: namespace },
      stored: async () => (await Promise.all(kinds.map(namesOf))).flat().sort(),
    };
  }

  /** A token of that service account, which is made if need be. */
  async tokenFor(namespace: string, name: string): Promise<string> {
    await this.apply([{ apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } }]);
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    return (await this.client.json({ method: "POST", path, json: { spec: {} } })).status.token;
  }

  /** The path of a kubeconfig that can do only what the service account was granted. */
  async kubeconfigFor(namespace: string, serviceAccount: string) {
    return this.writeKubeconfig({ token: await this.tokenFor(namespace, serviceAccount) }, { namespace });
  }

  adminCertificate() {
    return issueCertificate("/O=system:masters/CN=certified", { issuer: this.authority });
  }

  kubeconfig(user: object, context: object = {}, cluster: object = {}) {
    const trust = { "certificate-authority-data": btoa(this.authority.cert) };
    return {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "test",
      clusters: [{ name: "test", cluster: { server: this.url, ...trust, ...cluster } }],
      users: [{ name: "test", user }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", ...context } }],
    };
  }

  writeKubeconfig(user: object, context: object = {}, cluster: object = {}) {
    const config = Bun.YAML.stringify(this.kubeconfig(user, context, cluster), null, 2);
    return join(scratchDirectory({ config }), "config");
  }

  async #startServers() {
    const [etcdUrl, peerUrl, url] = freePorts(3).map((port) => `http://127.0.0.1:${port}`);
    const directory = scratchDirectory({ "tokens.csv": `${this.token},admin,admin,system:masters\n` });
    const etcd = this.#run("etcd", {
      "data-dir": join(directory, "etcd"),
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": peerUrl,
      "unsafe-no-fsync": true,
    });
    await etcd.until(async () => (await fetch(`${etcdUrl}/health`, { proxy: false })).ok);

    this.url = url.replace("http", "https");
    const credentials = {
      headers: { authorization: `Bearer ${this.token}` },
      tls: { ca: this.authority.cert },
    };
    this.client = new ApiClient({ server: this.url, credentials: async () => credentials });
    this.store = new KubernetesStore(this.client);
    const serving = issueCertificate("/CN=kube-apiserver", {
      issuer: this.authority,
      names: "IP:127.0.0.1,DNS:kubernetes.test",
    });
    this.#apiServerFlags = {
      "etcd-servers": etcdUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": new URL(url).port,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": "10.96.0.0/16",
      "tls-cert-file": serving.certPath,
      "tls-private-key-file": serving.keyPath,
      "client-ca-file": this.authority.certPath,
      "token-auth-file": join(directory, "tokens.csv"),
      "authorization-mode": "RBAC",
      "admission-control-config-file": admissionConfig(this.options.podSecurity),
      "service-account-issuer": "https://kubernetes.test",
      "service-account-key-file": serving.certPath,
      "service-account-signing-key-file": serving.keyPath,
    };
    await this.resumeApiServer();
  }

  async #installFission() {
    const { fission = "v1.22.0" } = this.options;
    const crds = (!this.options.generatedCrds && upstreamCrds(fission)) || generatedCrds(fission);
    await this.apply(crds);
    await eventually(async () => {
      const { resources } = await this.client.json({ path: "/apis/fission.io/v1" });
      const missing = crds.find(({ spec }) => !resources.some(({ name }) => name === spec.names.plural));
      if (missing) throw new Error(`${missing.metadata.name} is not served.`);
    });
    await Promise.all(fissionResources.map(({ kind }) => this.store.list(kind)));
  }

  async #startControllers() {
    const manager = this.#run("kube-controller-manager", {
      kubeconfig: this.kubeconfigPath,
      "leader-elect": false,
      "secure-port": 0,
      "flex-volume-plugin-dir": scratchDirectory(),
      // It would put a ConfigMap in every namespace, at a moment of its own choosing.
      controllers: "*,-root-ca-certificate-publisher-controller",
    });
    const path = "/api/v1/namespaces/default/serviceaccounts/default";
    await manager.until(async () => (await this.client.fetch({ path })).ok);
  }

  #run(...command: ConstructorParameters<typeof Daemon>) {
    const daemon = new Daemon(...command);
    this.#daemons.push(daemon);
    return daemon;
  }
}

function admissionConfig(enforce = "privileged") {
  const configuration = {
    apiVersion: "pod-security.admission.config.k8s.io/v1",
    kind: "PodSecurityConfiguration",
    defaults: { enforce },
  };
  const config = JSON.stringify({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AdmissionConfiguration",
    plugins: [{ name: "PodSecurity", configuration }],
  });
  return join(scratchDirectory({ config }), "config");
}

/** One control plane for all the tests of a suite. They keep apart by having different namespaces. */
export function sharedControlPlane(options: ControlPlaneOptions = {}) {
  const controlPlane = new ControlPlane(options);
  beforeAll(() => controlPlane.start(), 180_000);
  afterAll(() => controlPlane.stop());
  return controlPlane;
}
