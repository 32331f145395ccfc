import type { ArchiveLimits } from "#bundle/index.ts";
import type { ArchiveStore } from "#fission/archives.ts";
import type { Codec } from "#fission/codec.ts";
import type { FunctionRunner } from "#fission/runner.ts";
import type { ObjectStore } from "#objects/store.ts";
import type { Lock } from "#support/async.ts";

/** Where functions are deployed: a platform, or a plain cluster that a provider reaches. */
export interface Site {
  store: ObjectStore;
  archives: ArchiveStore;
  codec: Codec;
  /**
   * Keyed by `namespace` for the brief checks that span a tenant's objects, and by `namespace/name` for a
   * whole deploy. The second may take the first, never the other way round.
   */
  lock: Lock;
  limits?: ArchiveLimits;
  /** Answers with nothing where functions cannot be called, as on a bare API server. */
  runner(): Promise<FunctionRunner | undefined>;
}
