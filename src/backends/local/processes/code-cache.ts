import { join } from "node:path";
import { fingerprintOf, loadArchive } from "#backends/fission/archives.ts";
import type { Archive } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { directoryWithRoom } from "#backends/local/disk-full-fallback.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { KeyedLock } from "#support/async.ts";
import { removeTree } from "#support/files.ts";
import { duplicate, splitDependencies, type UnpackedCode, unpack } from "./code-files.ts";
import { DependencyTrees, type GiveBack } from "./dependency-trees.ts";

export interface Code {
  owner: ObjectKey;
  archive: Archive;
  keepArchive: boolean;
  /** Whether our own build wrote the archive, which then has no links between its files. */
  isBuilt: boolean;
}

interface Unpacked extends UnpackedCode {
  fingerprint: string;
  /** Set if `path` lacks them. */
  dependencies?: Awaited<ReturnType<DependencyTrees["acquire"]>>;
}

/** Unpacks each Package once. Processes get hard links, so they keep their code if the Package is deleted. */
export class CodeCache {
  readonly #unpacked = new Map<string, Unpacked>();
  readonly #lock = new KeyedLock();
  readonly #trees: DependencyTrees;

  constructor(private readonly context: EngineContext) {
    this.#trees = new DependencyTrees(context);
  }

  place(code: Code, destination: string): Promise<GiveBack | undefined> {
    return this.#lock.run(formatKey(code.owner), async () => {
      const unpacked = await this.#unpack(code);
      // Without a sandbox nothing is read-only, and a write through a link would reach other processes.
      await duplicate(unpacked, destination, this.context.sandbox.status.active);
      return unpacked.dependencies?.tree.lendTo(destination);
    });
  }

  forget(owner: ObjectKey): Promise<void> {
    return this.#lock.run(formatKey(owner), () => this.#remove(formatKey(owner)));
  }

  async #unpack({ owner, archive, keepArchive, isBuilt }: Code): Promise<Unpacked> {
    const id = formatKey(owner);
    const fingerprint = `${fingerprintOf(archive)} ${keepArchive}`;
    const known = this.#unpacked.get(id);
    if (known?.fingerprint === fingerprint) return known;

    await this.#remove(id);
    const bytes = await loadArchive(this.context.archives, owner.namespace, archive);
    const path = join(directoryWithRoom(this.context.runDirectory), `code-${crypto.randomUUID()}`);
    try {
      const limits = this.context.limits.archive;
      const split = isBuilt && !keepArchive ? await splitDependencies(bytes, limits) : undefined;
      const unpacked = {
        fingerprint,
        ...(await unpack(split?.rest ?? bytes, limits, path, keepArchive)),
        dependencies: split && (await this.#trees.acquire(owner.namespace, bytes, split)),
      };
      this.#unpacked.set(id, unpacked);
      return unpacked;
    } catch (error) {
      await removeTree(path);
      throw error;
    }
  }

  async #remove(id: string): Promise<void> {
    const known = this.#unpacked.get(id);
    this.#unpacked.delete(id);
    if (known) await Promise.all([removeTree(known.path), known.dependencies?.release()]);
  }
}
