// Translates the sless.io objects for the function service, and so for the other doors.

import type { Bundle } from "#bundle/index.ts";
import type { StoredFunction } from "#functions/backend.ts";
import type { Declaration, Declarations, Declarer } from "#functions/declarations.ts";
import type { Dependent } from "#functions/dependents.ts";
import { ANY_METHOD } from "#functions/function-route.ts";
import { fixedPartOf, type Route } from "#functions/route.ts";
import { pickSettings, settingKeys, withDefaults } from "#functions/settings.ts";
import { validatedSpec } from "#functions/spec.ts";
import { OPERATOR } from "#store/labels.ts";
import {
  type ApiObject,
  type Kind,
  type ListOptions,
  type ObjectKey,
  type ObjectStore,
  referenceTo,
} from "#store/store.ts";
import type { CodeAndSecretStore } from "./code-and-secret-store.ts";
import { defaultMinScale } from "./constants.ts";
import {
  ADOPTED,
  FunctionJobs,
  intervalStartOf,
  isDeploying,
  isObserved,
  isSuperseded,
  type ResourceSpec,
  SlessFunctions,
  SlessServices,
  Triggers,
  type Workload,
} from "./objects.ts";
import type { Entry, ResourceCache } from "./resource-cache.ts";
import { heldForms, routesOf } from "./routes.ts";

/** Of Functions, Services, and the jobs that have code of their own. */
export async function declaredNames(store: ObjectStore, options: ListOptions): Promise<string[]> {
  const [functions, services, jobs] = await Promise.all([
    store.list(SlessFunctions, options),
    store.list(SlessServices, options),
    store.list(FunctionJobs, { namespace: options.namespace, containing: '"program"' }),
  ]);
  return [...functions.items, ...services.items, ...jobs.items.filter(({ spec }) => spec.program)].map(
    ({ metadata }) => metadata.name,
  );
}

export function declarationOf(
  { kind, object, program }: Entry,
  codeAndSecrets: CodeAndSecretStore,
): Declaration {
  const { namespace, name, uid = "", generation, creationTimestamp, annotations } = object.metadata;
  const workload = "replicas" in object.spec ? (object as Workload) : undefined;
  const {
    replicas = 1,
    minScale = defaultMinScale(kind === SlessServices),
    route,
    methods = [ANY_METHOD],
  } = workload?.spec ?? {};
  const { phase, message } = (isObserved(object) && object.status) || {};
  const spec = withDefaults({
    ...pickSettings(program, settingKeys),
    runtime: program.runtime,
    timeoutSec: object.spec.timeoutSec,
    minScale: Math.min(minScale, replicas),
    maxScale: replicas,
    route: route ? { url: route, methods: [...methods] } : undefined,
    // A function that another door made goes on being called as it was.
    convention: annotations?.[ADOPTED] ? undefined : ("event" as const),
    managedBy: OPERATOR,
    labels: {},
    verify: "auto" as const,
  });
  const code = (): Promise<Bundle> => codeAndSecrets.code(namespace, program);
  return {
    key: { namespace, name },
    uid,
    adoptedUid: annotations?.[ADOPTED],
    isJob: !workload,
    isService: kind === SlessServices,
    settings: { ...spec, owner: uid, edition: String(generation) },
    variables: {
      env: program.env ?? {},
      secretNames: program.secretEnv?.names ?? [],
      buildNames: program.buildEnv?.names ?? [],
    },
    status: hasRun(object) ? "ready" : statusOf(phase),
    message,
    code: program.archive && { hash: program.archive.hash, files: program.archive.files ?? {} },
    createdAt: creationTimestamp,
    isSupersededBy: (edition) => workload !== undefined && isSuperseded(workload, edition),
    readCode: code,
    async input() {
      const [secretEnv, buildEnv] = await Promise.all(
        [program.secretEnv, program.buildEnv].map((it) => codeAndSecrets.secrets(namespace, it)),
      );
      const settings = validatedSpec({ ...spec, env: program.env, secretEnv, buildEnv }, "invalid");
      return { settings, code, latestCode: code, latestSettings: async () => settings };
    },
  };
}

/** A job's phase is then that of its run, which says nothing of its code. */
function hasRun({ spec, status }: Entry["object"]): boolean {
  return (
    "runId" in spec && spec.runId > 0 && spec.runId <= ((status && "runId" in status && status.runId) || 0)
  );
}

function statusOf(phase = "Pending"): Declaration["status"] {
  if (phase === "Failed") return "failed";
  return phase === "Pending" || phase === "Building" ? "building" : "ready";
}

/** Whether the function is this object's: it deployed it, or was made for it. */
export function owns({ metadata }: ApiObject, { live, versions: [version] }: StoredFunction): boolean {
  const adopted = metadata.annotations?.[ADOPTED];
  return (
    (live ?? version)?.settings.owner === metadata.uid || (adopted !== undefined && adopted === live?.uid)
  );
}

export function declarersIn(cache: ResourceCache, namespace: string): Declarer[] {
  const declarer = (kind: Kind, object: ApiObject, program?: ResourceSpec): Declarer => ({
    reference: referenceTo(kind, object.metadata),
    secretNames: [program?.secretEnv, program?.buildEnv].flatMap((it) => it?.secretName ?? []),
    owns: (stored) => owns(object, stored),
  });
  return [
    ...cache.functions.inNamespace(namespace).map((fn) => declarer(SlessFunctions, fn, fn.spec)),
    ...cache.services.inNamespace(namespace).map((service) => declarer(SlessServices, service, service.spec)),
    ...cache.jobs.inNamespace(namespace).map((job) => declarer(FunctionJobs, job, job.spec.program)),
  ];
}

export class ResourceDeclarations implements Declarations {
  constructor(
    private readonly store: ObjectStore,
    private readonly cache: ResourceCache,
    private readonly codeAndSecrets: CodeAndSecretStore,
  ) {}

  find(key: ObjectKey): Declaration | undefined {
    const entry = this.cache.find(key);
    return entry && declarationOf(entry, this.codeAndSecrets);
  }

  inNamespace(namespace: string): Declaration[] {
    return this.cache.entriesIn(namespace).map((entry) => declarationOf(entry, this.codeAndSecrets));
  }

  triggersOf(key: ObjectKey): { route?: Route; schedule?: string; scheduleSince?: string } {
    const triggers = this.cache.triggersOf(key).filter(({ spec }) => spec.enabled);
    const service = this.cache.services.get(key);
    const timed = triggers.find(({ spec }) => spec.schedule);
    return {
      route: routesOf(triggers, service ? [service] : [])[0],
      schedule: timed?.spec.schedule,
      scheduleSince: timed && intervalStartOf(timed),
    };
  }

  dependentsOf(key: ObjectKey): Dependent[] {
    const kinds = { http: "route", cron: "schedule", queue: "queue" } as const;
    const triggers = this.cache.triggersOf(key).map(({ metadata, spec }) => ({
      kind: kinds[spec.type],
      name: spec.type === "http" ? `/${key.name}` : (spec.queue ?? metadata.name),
    }));
    const jobs = this.cache.jobs
      .inNamespace(key.namespace)
      .filter(({ spec }) => spec.functionRef === key.name)
      .map(({ metadata }) => ({ kind: "job" as const, name: metadata.name }));
    return [...triggers, ...jobs].map((it) => ({ ...it, outcome: "orphaned" }));
  }

  /** A disabled trigger keeps its route, so that it can be enabled again.  */
  async findRivals(route: Route): Promise<Route[]> {
    const options = { namespace: route.key.namespace, containing: fixedPartOf(route).slice(1) };
    const [triggers, services] = await Promise.all([
      this.store.list(Triggers, options),
      this.store.list(SlessServices, options),
    ]);
    return routesOf(triggers.items, services.items).flatMap(heldForms);
  }

  async awaitsDeploy({ key, live, versions }: StoredFunction): Promise<boolean> {
    const kind = this.cache.services.get(key) ? SlessServices : SlessFunctions;
    const workload = await this.store.get(kind, key);
    if (!workload?.spec.archive || !isDeploying(workload)) return false;
    if (isSuperseded(workload, live?.settings.edition)) return false;
    return ![live, ...versions].some((it) => it?.settings.edition === String(workload.metadata.generation));
  }

  async withdraw(stored: StoredFunction): Promise<void> {
    const entry = this.cache.find(stored.key);
    if (entry && (!stored.live || owns(entry.object, stored)))
      await this.store.delete(entry.kind, stored.key);
  }
}
