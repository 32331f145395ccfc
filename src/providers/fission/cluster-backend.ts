import { endpointAt, endpointThrough } from "#backends/fission/cluster/endpoint.ts";
import { Installation } from "#backends/fission/cluster/installation.ts";
import { removePodsOf } from "#backends/fission/cluster/pods.ts";
import { PublicRouter } from "#backends/fission/cluster/public-router.ts";
import { type RouterAccount, RouterLogin } from "#backends/fission/cluster/router-login.ts";
import { StorageService } from "#backends/fission/cluster/storage.ts";
import {
  Environments,
  Functions,
  HttpTriggers,
  Packages,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import { noPrefixing } from "#backends/fission/tenant-prefixing.ts";
import { type CachingStore, cachingStore } from "#store/cache/caching-store.ts";
import { Secrets } from "#store/core-kinds.ts";
import { ApiClient, type Connection } from "#store/kubernetes/client.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { Kind, ObjectStore, Selection } from "#store/store.ts";
import { KeyedLock, once } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { Backend } from "./backend.ts";

export interface ClusterOptions {
  namespace: string;
  systemNamespace: string;
  routerUrl?: string;
  storageUrl?: string;
  routerAccount?: RouterAccount;
  images?: readonly string[];
}

/**
 * A simple function is six objects, and a deploy lists four kinds. With many functions, asking for each would be most
 * of a run. Packages and Secrets that sless did not make are not copied: they may be large, or none of our business.
 */
function cachingParts(store: ObjectStore): CachingStore {
  const ours = { labels: { [labels.madeBy]: PLATFORM } };
  const kinds = new Map<Kind, Selection>([
    [Functions, {}],
    [HttpTriggers, {}],
    [TimeTriggers, {}],
    [Environments, {}],
    [Packages, ours],
    [Secrets, ours],
  ]);
  return cachingStore(store, { kinds, directReads: 10, signal: new AbortController().signal });
}

/** Makes no call until one is needed. Fission's Services are reached through the API server, unless given a URL. */
export function clusterBackend(connection: Connection, options: ClusterOptions): Backend {
  const { namespace, systemNamespace, routerUrl, storageUrl, routerAccount, images } = options;
  const client = new ApiClient(connection);
  const cache = cachingParts(new KubernetesStore(client));
  const store = cache.readingDirectly();
  const installation = new Installation(store, systemNamespace);
  const storage = storageUrl
    ? endpointAt(storageUrl)
    : endpointThrough(client, systemNamespace, "storagesvc");
  const site = { store, archives: new StorageService(storage, installation), lock: new KeyedLock() };

  const findRouter = once(async () => {
    const endpoint = routerUrl ? endpointAt(routerUrl) : endpointThrough(client, systemNamespace, "router");
    const login = routerUrl && routerAccount ? new RouterLogin(endpoint, routerAccount) : undefined;
    const router = new PublicRouter(endpoint, store, login);
    if (await router.isThere()) return router;
    if (routerUrl) throw new Problem("unavailable", `No Fission router answers at router_url, ${routerUrl}.`);
    return undefined;
  });
  const watched = new Map<string, Promise<string | undefined>>();
  const fillingUp = new Map<string, Promise<string | undefined>>();

  return {
    ...site,
    isPlatform: false,
    namespace,
    baseUrl: routerUrl?.replace(/\/+$/, "") ?? `http://router.${systemNamespace}.svc.cluster.local`,
    idleKinds: [],
    functions: once(async () => {
      const { FunctionService } = await import("#functions/service.ts");
      const { FissionBackend } = await import("#backends/fission/backend.ts");
      const backend = new FissionBackend({
        ...site,
        store: cache,
        prefixing: noPrefixing,
        prober: findRouter,
        removePods: (fn) => removePodsOf(store, fn),
        isCluster: true,
        images,
      });
      return new FunctionService({ backends: [backend], store: cache, lock: site.lock });
    }),
    async whyIgnored(namespace) {
      const answer = watched.getOrInsertComputed(namespace, () => installation.whyIgnored(namespace));
      // Only "watched" is final: another resource may be registering the namespace just now.
      if (await answer) watched.delete(namespace);
      return answer;
    },
    whyPodsFillUp: (namespace) =>
      fillingUp.getOrInsertComputed(namespace, () => installation.whyPodsFillUp(namespace)),
    awaitRoute: (route, signal) =>
      findRouter()
        .then((router) => router?.awaitRoute(route, signal))
        .catch(() => {}),
    awaitFunctionRoute: (fn, route, signal) =>
      findRouter()
        .then((router) => router?.awaitFunctionRoute(fn, route, signal))
        .catch((error) => {
          // With verify = "never", a router that we cannot ask is no fault.
          if (isProblem(error, "timeout")) throw error;
        }),
  };
}
