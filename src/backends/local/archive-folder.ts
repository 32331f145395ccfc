import { mkdir, open, readdir, readFile, rename, rm, rmdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { ArchiveStore } from "#backends/fission/archives.ts";
import { KeyedLock } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { ignoringSystemError, Problem } from "#support/problem.ts";

const ARCHIVE_URL = /^sless:\/\/archives\/([-a-z\d]+)\/([-a-f\d]{36})$/;

/** Archives as files, in a folder for each namespace. */
export class ArchiveFolder implements ArchiveStore {
  readonly #lock = new KeyedLock();

  constructor(private readonly root: string) {}

  async put(namespace: string, bytes: Uint8Array): Promise<string> {
    if (!isDnsLabel(namespace)) throw new Problem("invalid", `"${namespace}" is no namespace.`);
    const folder = join(this.root, namespace);
    const id = crypto.randomUUID();
    const draft = join(folder, `${id}.draft`);
    await this.#lock.run(namespace, async () => {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      try {
        await flush(draft, bytes);
        await rename(draft, join(folder, id));
      } finally {
        await rm(draft, { force: true });
      }
      await flush(folder);
      await flush(this.root);
    });
    return urlOf(namespace, id);
  }

  async get(namespace: string, url: string): Promise<Uint8Array> {
    const path = this.#pathOf(namespace, url);
    const bytes = path && (await readFile(path).catch(ignoringSystemError("ENOENT")));
    if (!bytes) throw new Problem("not_found", coded("archive_of_other_namespace", { url }));
    return bytes;
  }

  async owns(namespace: string, url: string): Promise<boolean> {
    const path = this.#pathOf(namespace, url);
    return path !== undefined && Bun.file(path).exists();
  }

  async namespaces(): Promise<string[]> {
    return ((await readdir(this.root).catch(ignoringSystemError("ENOENT"))) ?? []).filter((name) =>
      isDnsLabel(name),
    );
  }

  /** Removes the archives that `isUnwanted` picks, and the namespace's folder with its last one. */
  prune(namespace: string, isUnwanted: (url: string, ageMs: number) => boolean): Promise<void> {
    const folder = join(this.root, namespace);
    return this.#lock.run(namespace, async () => {
      const names = await readdir(folder).catch(ignoringSystemError("ENOENT"));
      if (!names) return;
      let left = names.length;
      for (const name of names) {
        const { mtimeMs } = await stat(join(folder, name));
        if (!isUnwanted(urlOf(namespace, name), Date.now() - mtimeMs)) continue;
        await rm(join(folder, name));
        left--;
      }
      if (left === 0) await rmdir(folder);
    });
  }

  #pathOf(namespace: string, url: string): string | undefined {
    const [, owner, id] = ARCHIVE_URL.exec(url) ?? [];
    return id && owner === namespace ? join(this.root, namespace, id) : undefined;
  }
}

function urlOf(namespace: string, id: string): string {
  return `sless://archives/${namespace}/${id}`;
}

/** Syncs a new file, or a folder's entries, to disk. */
async function flush(path: string, content?: Uint8Array): Promise<void> {
  await using handle = await open(path, content ? "wx" : "r", 0o600);
  if (content) await handle.writeFile(content);
  await handle.sync();
}
