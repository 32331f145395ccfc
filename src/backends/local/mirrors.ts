import {
  Canaries,
  type Canary,
  type Environment,
  Environments,
  type FissionFunction,
  Functions,
  type Package,
  Packages,
  type QueueTrigger,
  QueueTriggers,
  type TimeTrigger,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { Mirror } from "#store/informer.ts";
import type { ApiObject } from "#store/store.ts";
import type { EngineContext } from "./context.ts";

export interface Mirrors {
  functions: Mirror<FissionFunction>;
  environments: Mirror<Environment>;
  /** Without their literals and build logs. */
  packages: Mirror<Package>;
  /** Only their metadata. */
  secrets: Mirror<ApiObject>;
  configMaps: Mirror<ApiObject>;
  timeTriggers: Mirror<TimeTrigger>;
  queueTriggers: Mirror<QueueTrigger>;
  canaries: Mirror<Canary>;
}

export async function startMirrors({ store, signal, log }: EngineContext): Promise<Mirrors> {
  return {
    functions: await Mirror.start(store, Functions, { signal, log }),
    environments: await Mirror.start(store, Environments, { signal, log }),
    packages: await Mirror.start(store, Packages, { signal, log, trim: withoutContent }),
    secrets: await Mirror.start<ApiObject>(store, Secrets, { signal, log, trim: metadataOnly }),
    configMaps: await Mirror.start<ApiObject>(store, ConfigMaps, { signal, log, trim: metadataOnly }),
    timeTriggers: await Mirror.start(store, TimeTriggers, { signal, log }),
    queueTriggers: await Mirror.start(store, QueueTriggers, { signal, log }),
    canaries: await Mirror.start(store, Canaries, { signal, log }),
  };
}

function withoutContent({ metadata, spec, status }: Package): Package {
  const { environment, source, deployment } = spec;
  return {
    ...metadataOnly({ metadata }),
    spec: { environment, source: { url: source?.url }, deployment: { url: deployment?.url } },
    status: { buildstatus: status?.buildstatus },
  };
}

/** Annotations go too, since kubectl keeps a copy of the whole object in one. */
function metadataOnly({ metadata }: ApiObject): ApiObject {
  return { metadata: { ...metadata, annotations: undefined } };
}
