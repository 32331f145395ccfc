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
import { Informer } from "#store/informer.ts";
import type { ApiObject } from "#store/store.ts";
import type { EngineContext } from "./context.ts";

export interface Informers {
  functions: Informer<FissionFunction>;
  environments: Informer<Environment>;
  /** Without their literals and build logs. */
  packages: Informer<Package>;
  /** Only their metadata. */
  secrets: Informer<ApiObject>;
  configMaps: Informer<ApiObject>;
  timeTriggers: Informer<TimeTrigger>;
  queueTriggers: Informer<QueueTrigger>;
  canaries: Informer<Canary>;
}

export async function startInformers({ store, signal, log }: EngineContext): Promise<Informers> {
  return {
    functions: await Informer.start(store, Functions, { signal, log }),
    environments: await Informer.start(store, Environments, { signal, log }),
    packages: await Informer.start(store, Packages, { signal, log, trim: withoutContent }),
    secrets: await Informer.start<ApiObject>(store, Secrets, { signal, log, trim: metadataOnly }),
    configMaps: await Informer.start<ApiObject>(store, ConfigMaps, { signal, log, trim: metadataOnly }),
    timeTriggers: await Informer.start(store, TimeTriggers, { signal, log }),
    queueTriggers: await Informer.start(store, QueueTriggers, { signal, log }),
    canaries: await Informer.start(store, Canaries, { signal, log }),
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
