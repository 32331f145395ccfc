import type { ArchiveStore } from "#backends/fission/archives.ts";
import { Packages } from "#backends/fission/objects/kinds.ts";
import { ConfigMaps } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure, modify } from "#store/writes.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { TenantArchives } from "./admission.ts";

/** Fission prunes an archive within an hour if no Package refers to it. */
const UPLOAD_TTL_MS = 3_600_000;
const MAX_UPLOADS = 500;

/**
 * Fission's storage has no owners. Here a tenant owns an archive if one of its Packages refers to it, or if it
 * uploaded the archive recently, which a platform ConfigMap records.
 */
export class OwnedArchives implements TenantArchives {
  constructor(
    private readonly storage: ArchiveStore,
    private readonly store: ObjectStore,
  ) {}

  async put(namespace: string, bytes: Uint8Array): Promise<string> {
    const url = await this.storage.put(namespace, bytes);
    await ensure(this.store, ConfigMaps, {
      metadata: { ...uploadsKeyOf(namespace), labels: { [labels.madeBy]: PLATFORM } },
    });
    await modify(this.store, ConfigMaps, uploadsKeyOf(namespace), (uploads) => {
      const recent = Object.entries(uploads.data ?? {}).filter(
        ([, time]) => Date.now() - Number(time) < UPLOAD_TTL_MS,
      );
      recent.sort(([, a], [, b]) => Number(b) - Number(a));
      uploads.data = {
        ...Object.fromEntries(recent.slice(0, MAX_UPLOADS)),
        [sha256Hex(url)]: String(Date.now()),
      };
    });
    return url;
  }

  async get(namespace: string, url: string): Promise<Uint8Array> {
    if (!(await this.owns(namespace, url))) throw new Problem("not_found", coded("no_such_archive"));
    return this.storage.get(namespace, url);
  }

  async owns(namespace: string, url: string): Promise<boolean> {
    if ((await this.store.get(ConfigMaps, uploadsKeyOf(namespace)))?.data?.[sha256Hex(url)]) return true;
    const { items } = await this.store.list(Packages, { namespace });
    return items.some(({ spec }) => spec.source?.url === url || spec.deployment?.url === url);
  }
}

function uploadsKeyOf(namespace: string): ObjectKey {
  return { namespace, name: "sless-platform-uploads" };
}
