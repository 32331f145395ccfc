import * as kinds from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { ApiObject } from "#store/store.ts";
import type { EngineContext } from "./context.ts";

export interface Informers {
  functions: Informer<kinds.FissionFunction>;
  environments: Informer<kinds.Environment>;
  /** Without their literals and build logs. */
  packages: Informer<kinds.Package>;
  /** Only their metadata. */
  secrets: Informer<ApiObject>;
  configMaps: Informer<ApiObject>;
  queueTriggers: Informer<kinds.QueueTrigger>;
  canaries: Informer<kinds.Canary>;
}

export async function startInformers({ store, signal, log }: EngineContext): Promise<Informers> {
  return {
    functions: await Informer.start(store, kinds.Functions, { signal, log }),
    environments: await Informer.start(store, kinds.Environments, { signal, log }),
    packages: await Informer.start(store, kinds.Packages, { signal, log, trim: withoutContent }),
    secrets: await Informer.start<ApiObject>(store, Secrets, { signal, log, trim: metadataOnly }),
    configMaps: await Informer.start<ApiObject>(store, ConfigMaps, { signal, log, trim: metadataOnly }),
    queueTriggers: await Informer.start(store, kinds.QueueTriggers, { signal, log }),
    canaries: await Informer.start(store, kinds.Canaries, { signal, log }),
  };
}

function withoutContent({ metadata, spec, status }: kinds.Package): kinds.Package {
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
