import { memoryMbOf } from "#backends/fission/environments.ts";
import {
  Environments,
  type FissionFunction,
  Functions,
  HttpTriggers,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { ResourceCache } from "#controller/resource-cache.ts";
import { simpleFunctionDefaults } from "#functions/deploy-request.ts";
import { RouteIndex } from "#gateway/route-index.ts";
import type { History, Invocation } from "#history/history.ts";
import { EventRunner, type Runners } from "#invocation/event-runner.ts";
import { Invoker } from "#invocation/invoker.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { Throttle } from "#invocation/throttle.ts";
import { Informer } from "#store/informer.ts";
import type { ObjectKey } from "#store/store.ts";
import { memoize } from "#support/memoize.ts";
import { adoptedExpiryOf } from "#tenants/adoption/record.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { Metrics } from "./metrics.ts";
import type { Process, Stores } from "./stores.ts";

export interface InvocationPorts extends Stores {
  runner: FunctionRunner;
  history: History;
  afterCall?(fn: ObjectKey): void;
  /** Where the functions of the sless API are not the runner's. */
  startDriverRunner?(cache: ResourceCache): Promise<Runners["driver"]>;
}

export interface InvocationWiring {
  invoker: Invoker;
  /** For a call that did not go through the invoker. */
  recordCall(invocation: Invocation): void;
  cache: ResourceCache;
  metrics: Metrics;
  functions: Informer<FissionFunction>;
  routes: RouteIndex;
}

const memoryIn = memoize(memoryMbOf);

/** Wires what a call needs, all of which answers from memory. */
export async function wireInvocation(
  ports: InvocationPorts,
  { settings, signal, log }: Process,
): Promise<InvocationWiring> {
  const { store, tenants, history } = ports;
  const [triggers, functions, environments, packages, cache] = await Promise.all([
    Informer.start(store, HttpTriggers, { signal, log }),
    Informer.start(store, Functions, { signal, log }),
    Informer.start(store, Environments, { signal, log }),
    Informer.start(store, Packages, { signal, log, trim: buildPhaseOnly }),
    ResourceCache.start(store, { signal, log }),
  ]);
  // However a function goes, the next of its name starts with no history.
  const forgetIfGone = (key: ObjectKey, { after }: { after?: object }): void => {
    if (after || signal.aborted || functions.get(key) || cache.find(key)) return;
    history
      .forget(key.namespace, key.name)
      .catch((err) => log.warn({ err, ...key }, "Could not remove a function's history"));
  };
  for (const informer of [functions, cache.functions, cache.services, cache.jobs])
    informer.subscribe(forgetIfGone);
  const metrics = new Metrics(packages, () => tenants.list().length);
  const recordCall = (invocation: Invocation): void => {
    history.record(invocation);
    metrics.calls.count(invocation);
  };
  const driver = (await ports.startDriverRunner?.(cache)) ?? ports.runner;
  const invoker = new Invoker({
    runner: new EventRunner(cache, { driver, others: ports.runner }),
    throttle: new Throttle({
      rate: settings.SLESS_RATE_LIMIT,
      concurrency: settings.SLESS_CONCURRENCY_LIMIT,
    }),
    isSuspended: (namespace) => tenants.get(namespace)?.suspended ?? false,
    memoryMbOf(key) {
      const fn = functions.get(key);
      const environment = environments.get({
        namespace: key.namespace,
        name: fn?.spec.environment.name ?? "",
      });
      const hasOwnPods = fn?.spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "newdeploy";
      return (
        cache.find(key)?.program.memoryMb ||
        (hasOwnPods && memoryIn(fn)) ||
        (environment && memoryIn(environment)) ||
        simpleFunctionDefaults.memoryMb
      );
    },
    record(invocation) {
      recordCall(invocation);
      ports.afterCall?.({ namespace: invocation.namespace, name: invocation.function });
    },
  });
  const routes = new RouteIndex({ triggers, functions, own: cache }, tenantPrefixing, {
    includes: (namespace) => tenants.adoptionOf(namespace) !== undefined,
    // The mirror may have seen the function before its namespace was adopted.
    expiryOf: (fn) => adoptedExpiryOf(fn, tenants.adoptionOf(fn.metadata.namespace)),
    onChange: (listener) => tenants.onChange(listener),
  });
  return { invoker, recordCall, cache, metrics, functions, routes };
}

function buildPhaseOnly({
  metadata: { namespace, name, uid, resourceVersion },
  spec,
  status,
}: Package): Package {
  return {
    metadata: { namespace, name, uid, resourceVersion },
    spec: { environment: spec.environment },
    status: { buildstatus: status?.buildstatus },
  };
}
