// Fission's Functions and HTTPTriggers, from memory, as the gateway and the invoker know functions and routes.

import {
  type Environment,
  Environments,
  type FissionFunction,
  Functions,
  type HttpTrigger,
  HttpTriggers,
} from "#backends/fission/objects/kinds.ts";
import type { Route, RouteSource } from "#functions/route.ts";
import { settings } from "#functions/settings.ts";
import type { FunctionSource, IndexedFunction } from "#invocation/function-index.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { servingIn } from "#invocation/serving.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { Informer } from "#store/informer.ts";
import { annotations, expiryOf, isCandidate, isPrivate, isRemoving, isSimple } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { memoize } from "#support/memoize.ts";
import { capacityOf, prefetchOf } from "./capacity.ts";
import { memoryMbOf } from "./environments.ts";
import { settingsIn } from "./function-object.ts";
import { routeOf, routeOfTrigger } from "./routes.ts";
import type { TenantPrefixing } from "./tenant-prefixing.ts";

/** What differs for tenants that were adopted from an earlier tool. */
export interface Adoptions {
  includes(namespace: string): boolean;
  /** In milliseconds since the epoch, for any tenant's function. */
  expiryOf(fn: FissionFunction): number;
  onChange(listener: () => void): void;
}

export interface SourceOptions extends Background {
  store: ObjectStore;
  runner: FunctionRunner;
  prefixing: TenantPrefixing;
  adoptions: Adoptions;
}

/** Where the router keeps other tenants' routes, and every function. */
const OTHERS_PATHS = /^\/(fn|fission-function)\//;

export class FissionSources implements FunctionSource, RouteSource {
  #known = new WeakMap<FissionFunction, IndexedFunction>();
  readonly #routeOf = memoize((trigger: HttpTrigger) => this.#route(trigger));

  private constructor(
    private readonly options: SourceOptions,
    private readonly functions: Informer<FissionFunction>,
    private readonly environments: Informer<Environment>,
    private readonly triggers: Informer<HttpTrigger>,
  ) {
    const forget = (): void => {
      this.#known = new WeakMap();
    };
    environments.subscribe(forget);
    options.adoptions.onChange(forget);
  }

  static async start(options: SourceOptions): Promise<FissionSources> {
    const { store, signal, log } = options;
    const informers = await Promise.all([
      Informer.start(store, Functions, { signal, log }),
      Informer.start(store, Environments, { signal, log }),
      Informer.start(store, HttpTriggers, { signal, log }),
    ]);
    return new FissionSources(options, ...informers);
  }

  get(key: ObjectKey): IndexedFunction | undefined {
    const fn = this.functions.get(key);
    return fn && this.#known.getOrInsertComputed(fn, () => this.#callable(fn));
  }

  onChange(listener: (key: ObjectKey) => void): void {
    this.functions.subscribe((key) => listener(key));
  }

  routesIn(namespace: string): Route[] {
    return this.triggers.inNamespace(namespace).map(this.#routeOf);
  }

  /** Adopted tenants' routes that were stored without a prefix, and go on answering so. */
  bareRoutes(): Route[] {
    const { adoptions } = this.options;
    return this.triggers
      .all()
      .filter((it) => adoptions.includes(it.metadata.namespace) && this.#isBare(it))
      .map(this.#routeOf);
  }

  onRoutesChange(listener: (namespace: string) => void): void {
    this.triggers.subscribe(({ namespace }) => listener(namespace));
    this.options.adoptions.onChange(() => listener(""));
  }

  #callable(fn: FissionFunction): IndexedFunction {
    const { runner, prefixing, adoptions } = this.options;
    const { metadata, spec } = fn;
    const { convention, maxScale, timeoutSec, edition, canInvoke, async, maxRetries, onFailure } = settingsIn(
      fn,
      prefixing,
    );
    const environment = this.environments.get({
      namespace: metadata.namespace,
      name: spec.environment.name ?? "",
    });
    const key = metadata.annotations?.[annotations.invokerKey];
    const serving = servingIn(fn);
    const isRollingOut = serving?.rollout?.state === "running";
    const hasOwnPods = spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "newdeploy";
    // One that a finalizer holds is left to the reapers, since waiting for it would hold up the others.
    const isRemoved =
      !metadata.deletionTimestamp && (isSimple(fn) || isRemoving(fn)) && Number.isFinite(expiryOf(fn));
    return {
      isPrivate: isPrivate(fn),
      isOff: maxScale === 0,
      isAside: isCandidate(fn),
      serving,
      canInvoke,
      capacity: capacityOf(fn, environment),
      prefetch: prefetchOf(fn, environment),
      isAsync: async,
      maxRetries,
      onFailure,
      takesEvents: convention === "event",
      style: metadata.annotations?.[annotations.style] as HandlerStyle | undefined,
      adapter: key ? { key, timeoutMs: timeoutSec * 1000, isRollingOut } : undefined,
      revision: `${metadata.uid} ${metadata.generation}`,
      memoryMb:
        (hasOwnPods && memoryMbOf(fn)) ||
        (environment && memoryMbOf(environment)) ||
        settings.memoryMb.default,
      expiry: adoptions.expiryOf(fn),
      removeAt: isRemoved ? expiryOf(fn) : undefined,
      edition,
      runner,
    };
  }

  #route(trigger: HttpTrigger): Route {
    const { prefixing } = this.options;
    const { namespace } = trigger.metadata;
    const route = routeOfTrigger(trigger);
    const isBare = this.#isBare(trigger);
    return {
      ...route,
      path: prefixing.visiblePath(namespace, route.path),
      routerPath: ({ raw, decoded }) =>
        isBare && !OTHERS_PATHS.test(decoded) ? raw : prefixing.storedPath(namespace, raw),
    };
  }

  #isBare({ metadata, spec }: HttpTrigger): boolean {
    const { path } = routeOf(spec);
    return this.options.prefixing.visiblePath(metadata.namespace, path) === path;
  }
}
