import type { Route, RouteSource } from "#functions/route.ts";
import type { FunctionSource, IndexedFunction } from "#invocation/function-index.ts";
import { Informer, type InformerOptions } from "#store/informer.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { isOff } from "#store/switches.ts";
import {
  type FunctionJob,
  FunctionJobs,
  isNewIntent,
  isSuperseded,
  type ResourceSpec,
  SlessFunctions,
  SlessServices,
  type Trigger,
  Triggers,
  type Workload,
} from "./objects.ts";
import { routesOf } from "./routes.ts";

/** The object that holds one of a tenant's function names. */
export interface Entry {
  kind: Kind;
  object: Workload | FunctionJob;
  program: ResourceSpec;
}

/** Every object of the sless API, from memory. */
export class ResourceCache implements RouteSource {
  private constructor(
    readonly functions: Informer<Workload>,
    readonly services: Informer<Workload>,
    readonly triggers: Informer<Trigger>,
    readonly jobs: Informer<FunctionJob>,
  ) {}

  static async start(
    store: ObjectStore,
    options: Pick<InformerOptions<ApiObject>, "signal" | "log">,
  ): Promise<ResourceCache> {
    const informer = <T extends ApiObject>(kind: Kind<T>): Promise<Informer<T>> =>
      Informer.start(store, kind, options);
    return new ResourceCache(
      ...(await Promise.all([
        informer(SlessFunctions),
        informer(SlessServices),
        informer(Triggers),
        informer(FunctionJobs),
      ])),
    );
  }

  /** A Function, a Service, or a job with code of its own. */
  find(key: ObjectKey): Entry | undefined {
    const fn = this.functions.get(key);
    const object = fn ?? this.services.get(key);
    if (object) return { kind: fn ? SlessFunctions : SlessServices, object, program: object.spec };
    const job = this.jobs.get(key);
    return job?.spec.program && { kind: FunctionJobs, object: job, program: job.spec.program };
  }

  /** The functions with what their objects forbid. That counts before it is deployed, and even if the deploy fails. */
  restrict(source: FunctionSource): FunctionSource {
    let known = new WeakMap<IndexedFunction, IndexedFunction>();
    this.onChange(() => {
      known = new WeakMap();
    });
    return {
      get: (key) => {
        const fn = source.get(key);
        return fn && known.getOrInsertComputed(fn, () => restricted(fn, this.find(key)));
      },
      onChange: (listener) => source.onChange(listener),
    };
  }

  entriesIn(namespace: string): Entry[] {
    const objects = [this.functions, this.services, this.jobs].flatMap((informer): ApiObject[] =>
      informer.inNamespace(namespace),
    );
    const names = new Set(objects.map(({ metadata }) => metadata.name));
    return [...names].flatMap((name) => this.find({ namespace, name }) ?? []);
  }

  triggersOf({ namespace, name }: ObjectKey): Trigger[] {
    return this.triggers.inNamespace(namespace).filter(({ spec }) => spec.functionRef === name);
  }

  routesIn(namespace: string): Route[] {
    const enabled = this.triggers.inNamespace(namespace).filter(({ spec }) => spec.enabled);
    return routesOf(enabled, this.services.inNamespace(namespace));
  }

  onRoutesChange(listener: (namespace: string) => void): void {
    for (const informer of [this.services, this.triggers])
      informer.subscribe(
        ({ namespace }, { before, after }) =>
          (isNewIntent(before, after) || isOff(before, "route") !== isOff(after, "route")) &&
          listener(namespace),
      );
  }

  onChange(listener: (key: ObjectKey) => void): void {
    for (const informer of [this.functions, this.services, this.triggers, this.jobs])
      informer.subscribe(listener);
  }
}

function restricted(fn: IndexedFunction, entry: Entry | undefined): IndexedFunction {
  if (entry?.kind === FunctionJobs) return { ...fn, isJob: true };
  const workload = entry?.object as Workload | undefined;
  if (!workload || isSuperseded(workload, fn.edition)) return fn;
  const { replicas, private: isPrivate = false } = workload.spec;
  return { ...fn, isOff: fn.isOff || replicas === 0, isPrivate: fn.isPrivate || isPrivate };
}
