import type { RouteSource } from "#functions/route.ts";
import { type Ingress, Ingresses } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import type { Background } from "#support/log.ts";
import { type Cluster, digestOf } from "./cluster.ts";
import { FUNCTION, inRole, notes, TENANT } from "./kinds.ts";
import type { PodsSettings } from "./settings.ts";

export interface IngressOptions extends Background {
  cluster: Cluster;
  routes: RouteSource[];
  ingress: NonNullable<PodsSettings["ingress"]>;
}

/** Gives each function that has a route an Ingress. It leads to the gateway, which still wakes, limits and records. */
export async function keepIngresses(options: IngressOptions): Promise<ReconcileLoop> {
  const { cluster, routes, ingress, signal, log } = options;
  const { namespace: home, service, host, className: ingressClassName } = ingress;
  const backend = { service: { name: service, port: { name: "http" } } };
  const present = await Informer.start(cluster.store, Ingresses, {
    namespace: home,
    labels: inRole("route"),
    signal,
    log,
  });

  async function put({ metadata, spec }: Ingress, tenant: string): Promise<void> {
    const known = present.get(metadata)?.metadata;
    if (known?.ownerReferences && known.annotations?.[notes.spec] === digestOf(spec)) return;
    const ownerReferences = await cluster.ownedByTenant(tenant);
    if (ownerReferences) await cluster.put(Ingresses, { metadata: { ...metadata, ownerReferences }, spec });
  }

  const reconcile: Reconcile = async ({ namespace }) => {
    const wanted = Map.groupBy(
      routes.flatMap((source) => source.routesIn(namespace)),
      ({ targets }) => targets[0]?.name ?? "",
    );
    for (const [name, own] of wanted) {
      const paths = [...new Set(own.map(({ path }) => `/fn/${namespace}${fixedSegmentsOf(path)}`))].sort();
      const spec = {
        ingressClassName,
        rules: [{ host, http: { paths: paths.map((path) => ({ path, pathType: "Prefix", backend })) } }],
      };
      const metadata = {
        namespace: home,
        name: `${namespace}.${name}`,
        labels: { ...inRole("route"), [TENANT]: namespace, [FUNCTION]: name },
      };
      await put({ metadata, spec }, namespace);
    }
    for (const { metadata } of present.all())
      if (metadata.labels?.[TENANT] === namespace && !wanted.has(metadata.labels[FUNCTION] ?? ""))
        await cluster.store.delete(Ingresses, metadata);
    return undefined;
  };
  const loop = new ReconcileLoop(reconcile, { name: "ingresses", concurrency: 4, signal, log });
  const enqueue = (namespace = ""): void => loop.enqueue({ namespace, name: "" });
  present.subscribe((_, { before, after }) => enqueue((after ?? before)?.metadata.labels?.[TENANT]));
  for (const source of routes) source.onRoutesChange(enqueue);
  return loop;
}

/** An Ingress knows no variables, so it takes all that is below the segments before the first one. */
function fixedSegmentsOf(path: string): string {
  return path.replace(/\/[^/]*\{.*$/, "").replace(/\/$/, "");
}
