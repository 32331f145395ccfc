import type { ResourceCache } from "#controller/resource-cache.ts";
import { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import type { Cluster } from "./cluster.ts";
import { FUNCTION, Ingresses, inRole, TENANT } from "./kinds.ts";
import type { PodsSettings } from "./settings.ts";

export interface IngressOptions {
  cluster: Cluster;
  cache: ResourceCache;
  ingress: NonNullable<PodsSettings["ingress"]>;
  signal: AbortSignal;
  log: Log;
}

/** Gives each route an Ingress. It leads to the gateway, which still wakes, limits and records. */
export async function keepIngresses({
  cluster,
  cache,
  ingress,
  signal,
  log,
}: IngressOptions): Promise<ReconcileLoop> {
  const { namespace: home, service, host, className: ingressClassName } = ingress;
  const keyOf = (fn: ObjectKey): ObjectKey => ({ namespace: home, name: `${fn.namespace}.${fn.name}` });
  const loop = new ReconcileLoop(
    async (fn) => {
      if (!cache.routesIn(fn.namespace).some(({ spec }) => spec.functionref.name === fn.name)) {
        if (present.get(keyOf(fn))) await cluster.store.delete(Ingresses, keyOf(fn));
        return undefined;
      }
      const backend = { service: { name: service, port: { name: "http" } } };
      const paths = [{ path: `/fn/${fn.namespace}/${fn.name}`, pathType: "Prefix", backend }];
      await cluster.put(Ingresses, {
        metadata: {
          ...keyOf(fn),
          labels: { ...inRole("route"), [TENANT]: fn.namespace, [FUNCTION]: fn.name },
        },
        spec: { ingressClassName, rules: [{ host, http: { paths } }] },
      });
      return undefined;
    },
    { name: "ingresses", concurrency: 4, signal, log },
  );
  const present = await Informer.start(cluster.store, Ingresses, {
    namespace: home,
    labels: inRole("route"),
    signal,
    log,
  });
  present.subscribe((_, { before, after }) => {
    const { [TENANT]: namespace = "", [FUNCTION]: name = "" } = (after ?? before)?.metadata.labels ?? {};
    loop.enqueue({ namespace, name });
  });
  cache.onChange((key) => loop.enqueue(key));
  cache.triggers.subscribe(({ namespace }, { before, after }) => {
    for (const trigger of [before, after])
      if (trigger?.spec.type === "http") loop.enqueue({ namespace, name: trigger.spec.functionRef });
  });
  return loop;
}
