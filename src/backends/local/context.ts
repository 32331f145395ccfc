import type { ArchiveStore } from "#backends/fission/archives.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { getExisting } from "#store/writes.ts";
import type { Background } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { EngineLimits } from "./limits.ts";
import type { TenantSandbox } from "./sandbox/tenant-sandbox.ts";
import type { Toolchains } from "./toolchains.ts";

/** What the parts of the engine share. */
export interface EngineContext extends Background {
  store: ObjectStore;
  archives: ArchiveStore;
  sandbox: TenantSandbox;
  toolchains: Toolchains;
  /** Holds the files that need not survive a restart. */
  runDirectory: string;
  limits: EngineLimits;
}

/** Reads what `owner` refers to, which has to be in its own namespace. */
export async function getReferenced<T extends ApiObject>(
  store: ObjectStore,
  kind: Kind<T>,
  owner: ApiObject,
  { name, namespace }: Partial<ObjectKey> = {},
): Promise<T> {
  if (!name)
    throw new Problem("invalid", coded("reference_missing", { name: owner.metadata.name, kind: kind.kind }));
  if (namespace && namespace !== owner.metadata.namespace) {
    throw new Problem(
      "forbidden",
      coded("reference_in_other_namespace", { kind: kind.kind, namespace, name }),
    );
  }
  return getExisting(store, kind, { namespace: owner.metadata.namespace, name });
}
