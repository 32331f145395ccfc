import type { LogSource } from "#backends/fission/cluster/pod-logs.ts";
import type { LoadQueue } from "#backends/fission/deploy-target.ts";
import { type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { type Adoptions, FissionSources } from "#backends/fission/sources.ts";
import type { PodsBackend } from "#backends/pods/backend.ts";
import type { BuildObserver } from "#backends/pods/build-results.ts";
import type { PodsSources } from "#backends/pods/sources.ts";
import { ResourceCache } from "#controller/resource-cache.ts";
import type { Declaration } from "#functions/declarations.ts";
import { RouteIndex } from "#gateway/route-index.ts";
import type { Invocation } from "#history/history.ts";
import { BACKGROUND } from "#history/records.ts";
import { Dispatcher } from "#invocation/dispatcher.ts";
import { combineSources, type FunctionSource } from "#invocation/function-index.ts";
import { Invoker } from "#invocation/invoker.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { Throttle } from "#invocation/throttle.ts";
import { Informer } from "#store/informer.ts";
import type { ObjectKey } from "#store/store.ts";
import { pick } from "#support/records.ts";
import { adoptedExpiryOf } from "#tenants/adoption/record.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import type { TriggerDriver } from "#triggers/driver.ts";
import { reportIfFailed } from "#triggers/failure-reports.ts";
import type { ScheduleSource } from "#triggers/scheduler.ts";
import { type HealthPorts, registerHealth } from "./health-metrics.ts";
import { Metrics } from "./metrics.ts";
import type { Process, Stores } from "./stores.ts";
import { type AsyncWiring, wireAsync } from "./wire-async.ts";

/** The pods driver's share of the wiring. */
export interface PodsPorts {
  backend: PodsBackend;
  migrate(declaration: Declaration): Promise<void>;
  startSources(): Promise<PodsSources>;
  observeBuilds(): Promise<BuildObserver>;
  startDriver(wiring: InvocationWiring, cache: ResourceCache, signal: AbortSignal): Promise<TriggerDriver>;
}

export interface InvocationPorts extends Stores, HealthPorts {
  /** Calls Fission's functions: its router, or the local engine. */
  runner: FunctionRunner & { loadQueue?: LoadQueue };
  afterCall?(source: LogSource): void;
  pods?: PodsPorts;
}

export interface InvocationWiring extends AsyncWiring {
  invoker: Invoker;
  /** For a call that did not go through the invoker. */
  recordCall(invocation: Invocation): void;
  cache: ResourceCache;
  metrics: Metrics;
  index: FunctionSource;
  routes: RouteIndex;
  /** The own schedules of the functions that run as pods. */
  podSchedules?: ScheduleSource;
  /** How long a leader's scheduled calls may go on after its term. */
  drainMs(): number;
}

/** Wires what a call needs, all of which answers from memory. */
export async function wireInvocation(
  ports: InvocationPorts,
  { settings, signal, log }: Process,
): Promise<InvocationWiring> {
  const { store, tenants, history, runner } = ports;
  const adoptions: Adoptions = {
    includes: (namespace) => tenants.adoptionOf(namespace) !== undefined,
    // The informer may have seen the function before its namespace was adopted.
    expiryOf: (fn) => adoptedExpiryOf(fn, tenants.adoptionOf(fn.metadata.namespace)),
    onChange: (listener) => tenants.onChange(listener),
  };
  const [fission, pods, packages, cache] = await Promise.all([
    FissionSources.start({ store, runner, prefixing: tenantPrefixing, adoptions, signal, log }),
    ports.pods?.startSources(),
    Informer.start(store, Packages, { signal, log, trim: buildPhaseOnly }),
    ResourceCache.start(store, { signal, log }),
  ]);
  const sources = pods ? [fission, pods] : [fission];
  const index = cache.restrict(combineSources(sources));

  // However a function goes, the next of its name starts with no history.
  const forgetIfGone = (key: ObjectKey): void => {
    if (signal.aborted || index.get(key) || cache.find(key)) return;
    history
      .forget(key.namespace, key.name)
      .catch((err) => log.warn({ err, ...key }, "Could not remove a function's history"));
  };
  index.onChange(forgetIfGone);
  for (const informer of [cache.functions, cache.services, cache.jobs])
    informer.subscribe((key, { after }) => after || forgetIfGone(key));

  const metrics = new Metrics(packages, () => tenants.list().length, await ports.pods?.observeBuilds());
  registerHealth(metrics.registry, ports, { settings, signal, log });
  const recordCall = (invocation: Invocation): void => {
    history.record(invocation);
    if (invocation.skipped) metrics.countSkip(invocation);
    else if (invocation.trigger !== BACKGROUND) metrics.countCall(invocation);
    if (invocation.trigger === "timer" && !signal.aborted) reportIfFailed(later.failures, invocation);
  };
  const invoker = new Invoker({
    runner: new Dispatcher(index, pods && !ports.hasFission ? pods.runner : runner),
    throttle: new Throttle({
      rate: settings.SLESS_RATE_LIMIT,
      concurrency: settings.SLESS_CONCURRENCY_LIMIT,
    }),
    isSuspended: (namespace) => tenants.isSuspended(namespace),
    functions: index,
    recordStart: (fn, version) => history.recordStart(fn, version),
    record(invocation, workload) {
      const { namespace, function: name, version } = invocation;
      recordCall(invocation);
      ports.afterCall?.({ namespace, name, aside: workload === name ? undefined : { workload, version } });
    },
  });
  const later = wireAsync(ports, { index, invoker }, { signal, log });
  const routes = new RouteIndex({
    sources: [...sources, cache],
    bareRoutes: () => fission.bareRoutes(),
  });
  // A leader that has lost its Lease has a successor, which must not find its calls still going.
  const drainMs = (): number => {
    if (!signal.aborted) return 0;
    return invoker.shutdown
      ? Math.max(invoker.shutdown.deadline - performance.now(), 0)
      : settings.SLESS_DRAIN_TIMEOUT;
  };
  return { ...later, invoker, recordCall, cache, metrics, index, routes, podSchedules: pods, drainMs };
}

function buildPhaseOnly({ metadata, spec, status }: Package): Package {
  return {
    metadata: pick(metadata, ["namespace", "name", "uid", "resourceVersion"]),
    spec: { environment: spec.environment },
    status: { buildstatus: status?.buildstatus },
  };
}
