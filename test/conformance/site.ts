// Where the suite runs: a `sless up` of its own, or the cluster that SLESS_CONFORMANCE_KUBECONFIG names.
import { resolve } from "node:path";
import * as kinds from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import type { ObjectStore } from "#store/store.ts";
import type { Target } from "#test/scenario.ts";
import { Server } from "#test/server.ts";
import type { Tool } from "#test/tools.ts";

const setting = (name: string) => process.env[`SLESS_CONFORMANCE_${name}`] || undefined;
const kubeconfig = setting("KUBECONFIG");

export const onCluster = kubeconfig !== undefined;

const ALL_LANGUAGES = "nodejs,python,go,php,ruby,perl";
export const languages = (setting("LANGUAGES") ?? (onCluster ? "nodejs,python" : ALL_LANGUAGES)).split(",");

export interface Site extends Target, AsyncDisposable {
  namespace: string;
  store: ObjectStore;
  /** What a route's path is added to. */
  baseUrl: string;
  /** The provider's configuration. */
  provider: object;
}

export function openSite(): Promise<Site> {
  const unknown = languages.find((name) => !ALL_LANGUAGES.split(",").includes(name));
  if (unknown !== undefined)
    throw new Error(`SLESS_CONFORMANCE_LANGUAGES: "${unknown}" is not one of ${ALL_LANGUAGES}.`);
  return kubeconfig ? clusterSite(resolve(kubeconfig)) : localSite();
}

async function localSite(): Promise<Site> {
  const server = await new Server({ MAX_FUNCTIONS_PER_USER: "50" }).start();
  const tenant = await server.tenant();
  return {
    namespace: tenant.namespace,
    store: tenant.store,
    baseUrl: `${server.url}/fn/${tenant.namespace}`,
    provider: {},
    variables: tenant.variables,
    stored: () => tenant.stored(),
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

async function clusterSite(kubeconfigPath: string): Promise<Site> {
  const baseUrl = setting("ROUTER_URL")?.replace(/\/+$/, "");
  if (!baseUrl) throw new Error("Set SLESS_CONFORMANCE_ROUTER_URL to where Fission's router answers.");
  const namespace = setting("NAMESPACE") ?? "default";
  const storageUrl = setting("STORAGE_URL");
  const { connection } = await connectToCluster({ kubeconfigPath }, { onSecret() {} });
  const store = new KubernetesStore(new ApiClient(connection));
  return {
    namespace,
    store,
    baseUrl,
    provider: {
      kubeconfig_path: kubeconfigPath,
      namespace,
      system_namespace: setting("SYSTEM_NAMESPACE"),
      ...(storageUrl && { router_url: baseUrl, storage_url: storageUrl }),
    },
    variables: {},
    stored: () => storedIn(store, namespace),
    async [Symbol.asyncDispose]() {},
  };
}

async function storedIn(store: ObjectStore, namespace: string) {
  const lists = [...Object.values(kinds), Secrets, ConfigMaps].map(async (kind) => {
    const { items } = await store.list(kind, { namespace });
    return items.map(({ metadata }) => `${kind.plural}/${metadata.name}`);
  });
  return (await Promise.all(lists)).flat().sort();
}

/** The programs that a language needs on this machine. A cluster has its own. */
export function needing(...tools: Tool[]): Tool[] {
  return onCluster ? [] : tools;
}
