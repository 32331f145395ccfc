import { closeSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { VERSION } from "#app/assets.ts";
import type { Entry, Manifest } from "#app/backup/backup-file.ts";
import { type BackupOptions, type BackupSource, saveBackup } from "#app/backup/save.ts";
import { Leases, Namespaces } from "#store/core-kinds.ts";
import type { ApiClient } from "#store/kubernetes/client.ts";
import { UnknownPath } from "#store/kubernetes/failures.ts";
import { groupPath, KubernetesStore } from "#store/kubernetes/store.ts";
import type { Kind, ObjectStore } from "#store/store.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { ServiceAccounts } from "#tenants/provisioning/access.ts";
import {
  fileOf,
  isSavedAtHome,
  isSavedInTenant,
  isTenant,
  KINDS,
  resourceOf,
  type SavedObject,
} from "./contents.ts";
import { refuseIfRestoring } from "./marker.ts";

export interface ClusterBackupOptions extends BackupOptions {
  /** The installation's own namespace. */
  home: string;
}

interface Page {
  items: SavedObject[];
  metadata: { continue?: string };
}

/** Saves the objects as they all were at one instant, whichever release made them. */
export function backUpCluster(
  client: ApiClient,
  file: string,
  options: ClusterBackupOptions,
): Promise<Manifest> {
  return saveBackup(file, options.signal, {
    check: () => checkInstallation(new KubernetesStore(client), options.home),
    collect: (scratch, cleanUp) => collect(client, { scratch, cleanUp }, options),
  });
}

async function checkInstallation(store: ObjectStore, home: string): Promise<void> {
  await refuseIfRestoring(store, home);
  // With a wrong name the backup would quietly lack all keys and domains.
  if (!(await store.get(ServiceAccounts, { namespace: home, name: "sless" })))
    throw new Problem(
      "not_found",
      `sless is not installed in the namespace ${home}. Name its own with --namespace.`,
    );
}

async function collect(
  client: ApiClient,
  { scratch, cleanUp }: { scratch: string; cleanUp: DisposableStack },
  options: ClusterBackupOptions,
): ReturnType<BackupSource["collect"]> {
  const { home } = options;
  const takenAt = new Date().toISOString();
  const { items, resourceVersion } = await new KubernetesStore(client).list(Namespaces);
  const tenants = new Set(items.filter(isTenant).map(({ metadata }) => metadata.name));
  const isSaved = (kind: Kind, object: SavedObject): boolean => {
    const { namespace, name } = object.metadata;
    if (kind === Namespaces) return tenants.has(name);
    return namespace === home
      ? isSavedAtHome(kind, object)
      : tenants.has(namespace) && isSavedInTenant(kind, object);
  };

  const entries: Entry[] = [];
  for (const kind of KINDS) {
    const descriptor = openSync(join(scratch, basename(fileOf(kind))), "wx+", 0o600);
    cleanUp.defer(() => closeSync(descriptor));
    // Large clusters keep Leases in a store of their own, which has other versions.
    for await (const object of objectsOf(
      client,
      kind,
      kind === Leases ? undefined : resourceVersion,
      options,
    ))
      if (isSaved(kind, object)) writeFileSync(descriptor, lineOf(kind, object));
    entries.push({ path: fileOf(kind), descriptor, size: fstatSync(descriptor).size });
  }
  return { manifest: { release: VERSION, takenAt, outsideStores: [], cluster: { home } }, entries };
}

function lineOf({ apiVersion, kind }: Kind, { metadata, ...object }: SavedObject): string {
  return `${JSON.stringify({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined }, ...object })}\n`;
}

/** There are none of a kind that is not installed. */
async function* objectsOf(
  client: ApiClient,
  kind: Kind,
  resourceVersion: string | undefined,
  { signal, warn }: BackupOptions,
): AsyncGenerator<SavedObject> {
  const read = (query: Record<string, string | undefined>): Promise<Page> =>
    client.json({ path: `${groupPath(kind)}/${kind.plural}`, query: { ...query, limit: "250" } });
  let page = await read({ resourceVersion, resourceVersionMatch: resourceVersion && "Exact" }).catch(
    (error) => {
      if (error instanceof UnknownPath) return undefined;
      if (!isProblem(error, "expired")) throw error;
      warn(
        `The cluster no longer has its ${resourceOf(kind)} as they were when the backup began, so they are newer than the rest.`,
      );
      return read({});
    },
  );
  while (page) {
    signal.throwIfAborted();
    yield* page.items;
    page = page.metadata.continue ? await read({ continue: page.metadata.continue }) : undefined;
  }
}
