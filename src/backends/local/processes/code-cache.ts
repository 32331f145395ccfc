import { join } from "node:path";
import { fingerprintOf, loadArchive } from "#backends/fission/archives.ts";
import type { Archive } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { directoryWithRoom } from "#backends/local/disk-full-fallback.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { KeyedLock } from "#support/async.ts";
import { removeTree } from "#support/files.ts";
import { duplicate, type UnpackedCode, unpack } from "./code-files.ts";

export interface Code {
  owner: ObjectKey;
  archive: Archive;
  keepArchive: boolean;
}

interface Unpacked extends UnpackedCode {
  fingerprint: string;
}

/** Unpacks each Package once. Processes get hard links, so they keep their code if the Package is deleted. */
export class CodeCache {
  readonly #unpacked = new Map<string, Unpacked>();
  readonly #lock = new KeyedLock();

  constructor(private readonly context: EngineContext) {}

  place(code: Code, destination: string): Promise<void> {
    return this.#lock.run(formatKey(code.owner), async () => {
      // Without a sandbox nothing is read-only, and a write through a link would reach other processes.
      await duplicate(await this.#unpack(code), destination, this.context.sandbox.status.active);
    });
  }

  forget(owner: ObjectKey): Promise<void> {
    return this.#lock.run(formatKey(owner), () => this.#remove(formatKey(owner)));
  }

  async #unpack({ owner, archive, keepArchive }: Code): Promise<Unpacked> {
    const id = formatKey(owner);
    const fingerprint = `${fingerprintOf(archive)} ${keepArchive}`;
    const known = this.#unpacked.get(id);
    if (known?.fingerprint === fingerprint) return known;

    await this.#remove(id);
    const bytes = await loadArchive(this.context.archives, owner.namespace, archive);
    const path = join(directoryWithRoom(this.context.runDirectory), `code-${crypto.randomUUID()}`);
    try {
      const unpacked = {
        fingerprint,
        ...(await unpack(bytes, this.context.limits.archive, path, keepArchive)),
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
    if (known) await removeTree(known.path);
  }
}
