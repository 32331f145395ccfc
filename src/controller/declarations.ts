// A tenant has one set of function names and routes, whichever way they came in. These are the sless API's
// share. What is asked for under the tenant's lock is read from the store, and the rest from memory.

import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import type { ClaimedFunction, Claims } from "#functions/declarations.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import type { CodeAndSecretStore } from "./code-and-secret-store.ts";
import { currentWarningsOf, pickedStyleOf } from "./load-status.ts";
import {
  defaults,
  FunctionJobs,
  isObserved,
  type ResourceSpec,
  SlessFunctions,
  SlessServices,
  Triggers,
} from "./objects.ts";
import { type Entry, type ResourceCache, routesOf } from "./resource-cache.ts";

/** Of functions, services, and the jobs that have code of their own. */
export async function claimedNamesIn(store: ObjectStore, namespace: string): Promise<string[]> {
  const [functions, services, jobs] = await Promise.all([
    store.list(SlessFunctions, { namespace }),
    store.list(SlessServices, { namespace }),
    store.list(FunctionJobs, { namespace }),
  ]);
  const holders = [...functions.items, ...services.items, ...jobs.items.filter(({ spec }) => spec.program)];
  return holders.map(({ metadata }) => metadata.name);
}

export class OperatorClaims implements Claims {
  constructor(
    private readonly store: ObjectStore,
    private readonly cache: ResourceCache,
    private readonly codeAndSecrets: CodeAndSecretStore,
  ) {}

  namesIn(namespace: string): Promise<string[]> {
    return claimedNamesIn(this.store, namespace);
  }

  /** A disabled trigger keeps its route, so that it can be enabled again. */
  async routesIn(namespace: string): Promise<HttpTrigger[]> {
    const [triggers, services] = await Promise.all([
      this.store.list(Triggers, { namespace }),
      this.store.list(SlessServices, { namespace }),
    ]);
    return routesOf(triggers.items, services.items).flatMap(claimedForms);
  }

  functionsIn(namespace: string): ClaimedFunction[] {
    return this.cache.entriesIn(namespace).map((entry) => this.#describe(entry));
  }

  find(key: ObjectKey): ClaimedFunction | undefined {
    const entry = this.cache.find(key);
    return entry && this.#describe(entry);
  }

  requireUnclaimed(key: ObjectKey): void {
    const entry = this.cache.find(key);
    if (!entry) return;
    throw new Problem(
      "conflict",
      `${key.name} is a ${entry.kind.kind} of the sless API, and is changed only through that API or its provider.`,
    );
  }

  #describe(entry: Entry): ClaimedFunction {
    const { kind, object, program } = entry;
    const { namespace, name, creationTimestamp } = object.metadata;
    const max = "replicas" in object.spec ? object.spec.replicas : 1;
    return {
      key: { namespace, name },
      ...standingOf(entry),
      runtime: program.runtime,
      entrypoint: program.entrypoint ?? (hasHandlerFile(program) ? defaults.entrypoint : undefined),
      handlerStyle: program.handlerStyle,
      pickedStyle: pickedStyleOf(object),
      warnings: currentWarningsOf(object),
      buildCommand: program.buildCommand,
      buildEnvNames: program.buildEnv?.names ?? [],
      route: this.cache.routesIn(namespace).find(({ spec }) => spec.functionref.name === name),
      cron: this.cache.triggersOf(object.metadata).find(({ spec }) => spec.enabled && spec.schedule)?.spec
        .schedule,
      memoryMb: program.memoryMb,
      timeoutSec: object.spec.timeoutSec,
      scale: { min: kind === SlessServices ? Math.min(1, max) : 0, max },
      env: program.env ?? {},
      secretNames: program.secretEnv?.names ?? [],
      revision: program.archive?.hash,
      createdAt: creationTimestamp,
      code: () => this.codeAndSecrets.code(program),
    };
  }
}

function hasHandlerFile({ archive }: ResourceSpec): boolean {
  return Object.keys(archive?.files ?? {}).some((path) => /^handler[./]/.test(path));
}

function standingOf({ kind, object, isOff }: Entry): Pick<ClaimedFunction, "status" | "message" | "serving"> {
  const { phase, message } = (isObserved(object) && object.status) || {};
  const status =
    phase === "Failed"
      ? "failed"
      : !phase || phase === "Pending" || phase === "Building"
        ? "building"
        : "ready";
  // A call from the console would be a run that no run id asked for.
  if (kind === FunctionJobs)
    return {
      status,
      serving: false,
      message: status === "failed" ? message : "It is a job. Raise its run_id to run it.",
    };
  if (isOff) return { status, serving: false, message: message ?? "It is switched off: its replicas are 0." };
  return { status, message, serving: object.status !== undefined && "image" in object.status };
}

/** A route at `/name` alone would take that path from a function's `/name/…`, so it is a clash too. */
export function claimedForms(route: HttpTrigger): HttpTrigger[] {
  return [route, { ...route, spec: { ...route.spec, prefix: undefined, relativeurl: route.spec.prefix } }];
}
