import { copyFile, link, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fingerprintOf, loadArchive } from "#backends/fission/archives.ts";
import type { Archive } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { directoryWithRoom } from "#backends/local/disk-full-fallback.ts";
import { type ArchiveLimits, isZip, readZip, writeFiles } from "#bundle/index.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { KeyedLock } from "#support/async.ts";
import { removeTree } from "#support/files.ts";

export interface Code {
  owner: ObjectKey;
  archive: Archive;
  keepArchive: boolean;
}

interface Unpacked {
  fingerprint: string;
  path: string;
  /** An archive that is a single file is listed as `""`. */
  files: string[];
}

/** Writes an archive as Fission's fetcher does: a zip as a folder, anything else as one file. */
export async function unpack(
  bytes: Uint8Array,
  path: string,
  limits: ArchiveLimits,
  keepArchive = false,
): Promise<string[]> {
  if (keepArchive || !isZip(bytes)) {
    await writeFile(path, bytes);
    return [""];
  }
  const { files } = await readZip(bytes, limits);
  await writeFiles(files, path);
  return files.map((file) => file.path);
}

/** Unpacks each Package once. Processes get hard links, so they keep their code if the Package is deleted. */
export class CodeCache {
  readonly #unpacked = new Map<string, Unpacked>();
  readonly #lock = new KeyedLock();

  constructor(private readonly context: EngineContext) {}

  place(code: Code, destination: string): Promise<void> {
    return this.#lock.run(formatKey(code.owner), async () => {
      const { path, files } = await this.#unpack(code);
      const folders = new Set(files.map((file) => dirname(join(destination, file))));
      for (const folder of folders) await mkdir(folder, { recursive: true });
      // Without a sandbox nothing is read-only, and a write through a link would reach other processes.
      const put = this.context.sandbox.status.active ? linkOrCopy : copyFile;
      await Promise.all(files.map((file) => put(join(path, file), join(destination, file))));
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
      const files = await unpack(bytes, path, this.context.limits.archive, keepArchive);
      const unpacked = { fingerprint, path, files };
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

/** Not every file system has hard links. */
function linkOrCopy(source: string, destination: string): Promise<void> {
  return link(source, destination).catch(() => copyFile(source, destination));
}
