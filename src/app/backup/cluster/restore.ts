import { isDeepStrictEqual } from "node:util";
import { type Manifest, readBackup } from "#app/backup/backup-file.ts";
import { explained, nameOf, openSource } from "#app/backup/files.ts";
import { Leases, Namespaces } from "#store/core-kinds.ts";
import type { Kind, ObjectStore } from "#store/store.ts";
import { ensure, getExisting, modify, retryOnConflict } from "#store/writes.ts";
import { mapInBatches } from "#support/async.ts";
import { jsonLines } from "#support/json.ts";
import { ignoring, messageOf, Problem } from "#support/problem.ts";
import { checkTarget, type Saved } from "./checks.ts";
import { clusterLayout, fileOf, KINDS, type SavedObject } from "./contents.ts";
import { Identities } from "./identities.ts";
import { markerKey } from "./marker.ts";

const WRITES_AT_ONCE = 16;

export interface RestoredCluster extends Manifest {
  home: string;
  tenants: number;
}

/** Nothing is written before the whole file and the cluster are checked. One that was cut off is continued by running it again. */
export async function restoreCluster(
  store: ObjectStore,
  file: string,
  signal: AbortSignal,
): Promise<RestoredCluster> {
  let outcome = "was not restored.";
  try {
    const { manifest, saved } = await readSaved(file, signal);
    const { home, takenAt, objects } = saved;
    await checkTarget(store, saved);
    await ensure(store, Namespaces, { metadata: { namespace: "", name: home } });
    await ensure(store, Leases, { metadata: markerKey(home), spec: { holderIdentity: takenAt } });
    outcome =
      "is only partly restored. Run the command again, since sless will not start until it has finished.";
    await new Restoration(store, signal).run(objects);
    await store.delete(Leases, markerKey(home));
    return { ...manifest, home, tenants: objects.get(Namespaces)?.length ?? 0 };
  } catch (error) {
    throw new Problem("unavailable", `${nameOf(file)} ${outcome} ${explained(error, ".", signal)}`);
  }
}

async function readSaved(file: string, signal: AbortSignal): Promise<{ manifest: Manifest; saved: Saved }> {
  const files = new Map<string, Blob>();
  const save = async (path: string, content: AsyncIterable<Uint8Array>): Promise<void> => {
    files.set(path, new Blob(await Array.fromAsync(content)));
  };
  const manifest = await readBackup(openSource(file), save, signal, clusterLayout);
  const objects: Saved["objects"] = new Map();
  for (const kind of KINDS) {
    const lines = files.get(fileOf(kind));
    if (lines?.size) objects.set(kind, await Array.fromAsync(jsonLines<SavedObject>(lines.stream())));
  }
  return { manifest, saved: { home: manifest.cluster?.home ?? "", takenAt: manifest.takenAt, objects } };
}

interface Write {
  kind: Kind<SavedObject>;
  saved: SavedObject;
  /** As it is first made, when it may name objects that are still to come. */
  first: SavedObject;
}

class Restoration {
  readonly #identities = new Identities();

  constructor(
    private readonly store: ObjectStore,
    private readonly signal: AbortSignal,
  ) {}

  async run(objects: Saved["objects"]): Promise<void> {
    const made: Write[][] = [];
    for (const [kind, all] of objects) {
      const writes = all.map((saved) => ({ kind, saved, first: this.#identities.translate(kind, saved) }));
      await this.#each(writes, (write) => this.#create(write));
      made.push(writes);
    }
    await this.#each(made.flat(), (write) => this.#complete(write));
    // Their finalizers have the operator finish what was being deleted.
    const leaving = made.flat().filter(({ saved }) => saved.metadata.deletionTimestamp);
    await this.#each(leaving, ({ kind, first }) => this.store.delete(kind, first.metadata));
  }

  async #create({ kind, saved, first }: Write): Promise<void> {
    const { store } = this;
    const { metadata, status } = first;
    const made =
      (await store.create(kind, first).catch(ignoring("already_exists"))) ??
      (await getExisting(store, kind, metadata));
    this.#identities.add(saved, made);
    if (status && (await store.separatesStatus(kind)))
      await retryOnConflict(async () =>
        store.updateStatus(kind, { ...(await getExisting(store, kind, metadata)), status }),
      );
  }

  async #complete({ kind, saved, first }: Write): Promise<void> {
    const whole = this.#identities.translate(kind, saved);
    if (isDeepStrictEqual(whole, first)) return;
    await modify(this.store, kind, first.metadata, (object) => {
      const annotations = { ...object.metadata.annotations, ...whole.metadata.annotations };
      object.metadata = { ...object.metadata, ...whole.metadata, annotations };
      object.data = whole.data;
    });
  }

  async #each(writes: Write[], work: (write: Write) => Promise<unknown>): Promise<void> {
    await mapInBatches(writes, WRITES_AT_ONCE, async (write) => {
      this.signal.throwIfAborted();
      const { namespace, name } = write.saved.metadata;
      await work(write).catch((error) => {
        const where = namespace ? ` in ${namespace}` : "";
        throw new Problem(
          "unavailable",
          `The ${write.kind.kind} ${name}${where} could not be written: ${messageOf(error)}`,
        );
      });
    });
  }
}
