import { httpMethods } from "#backends/fission/objects/constants.ts";
import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { Informer, type InformerOptions } from "#store/informer.ts";
import { annotations, labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import {
  type FunctionJob,
  FunctionJobs,
  type ResourceSpec,
  SlessFunctions,
  SlessServices,
  type Trigger,
  Triggers,
  type Workload,
} from "./objects.ts";

/** The object that holds one of a tenant's function names. */
export interface Entry {
  kind: Kind;
  object: Workload | FunctionJob;
  program: ResourceSpec;
  isOff: boolean;
}

/** Every object of the sless API, from memory. */
export class ResourceCache {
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
    if (object)
      return {
        kind: fn ? SlessFunctions : SlessServices,
        object,
        program: object.spec,
        isOff: object.spec.replicas === 0,
      };
    const job = this.jobs.get(key);
    return job?.spec.program && { kind: FunctionJobs, object: job, program: job.spec.program, isOff: false };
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

  /** The routes that answer. */
  routesIn(namespace: string): HttpTrigger[] {
    const enabled = this.triggers.inNamespace(namespace).filter(({ spec }) => spec.enabled);
    return routesOf(enabled, this.services.inNamespace(namespace)).filter(({ spec }) => {
      const kind = this.find({ namespace, name: spec.functionref.name })?.kind;
      return kind === SlessFunctions || kind === SlessServices;
    });
  }

  onChange(listener: (key: ObjectKey) => void): void {
    for (const informer of [this.functions, this.services, this.triggers, this.jobs])
      informer.subscribe(listener);
  }
}

/** A function's route, in the form that the gateway and the checks for clashes know, as its tenant sees it. */
export function routeTo(name: string, holder: ObjectKey): HttpTrigger {
  return {
    // The dot keeps it from being taken for the Fission trigger of the same name.
    metadata: {
      namespace: holder.namespace,
      name: `${holder.name}.sless.io`,
      labels: { [labels.madeBy]: PLATFORM },
      annotations: { [annotations.anyMethod]: "true" },
    },
    spec: { prefix: `/${name}`, methods: [...httpMethods], functionref: { type: "name", name } },
  };
}

export function routesOf(triggers: Trigger[], services: Workload[]): HttpTrigger[] {
  const stays = ({ metadata }: ApiObject): boolean => !metadata.deletionTimestamp;
  return [
    ...services.filter(stays).map(({ metadata }) => routeTo(metadata.name, metadata)),
    ...triggers
      .filter((trigger) => stays(trigger) && trigger.spec.type === "http")
      .map(({ metadata, spec }) => routeTo(spec.functionRef, metadata)),
  ];
}
