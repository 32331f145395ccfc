import { closeSync, fsyncSync, mkdirSync, openSync, rmSync } from "node:fs";
import { readFile, unlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { replaceFile } from "#support/durable-file.ts";
import { say } from "#support/messages/index.ts";
import { diskFull, isDiskFull, Problem, systemCodeOf } from "#support/problem.ts";
import { checkedKey, checkedPrefix, noSuchUpload } from "./keys.ts";
import type { Uploads } from "./uploads.ts";

/** Uploads as files. Folders are made and removed synchronously, so that neither comes in between the other. */
export class UploadFolder implements Uploads {
  readonly #root: string;

  constructor(path: string) {
    this.#root = resolve(path);
  }

  async put(key: string, bytes: Uint8Array): Promise<void> {
    const path = join(this.#root, checkedKey(key));
    try {
      const firstMade = mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      replaceFile(path, bytes);
      syncNames(path, firstMade ?? path);
    } catch (error) {
      throw unavailable(error);
    }
  }

  async get(key: string): Promise<Uint8Array> {
    const file = await readFile(join(this.#root, checkedKey(key))).catch((error) => {
      throw isAbsent(error) ? noSuchUpload(key) : unavailable(error);
    });
    return new Uint8Array(file.buffer, file.byteOffset, file.length);
  }

  async delete(key: string): Promise<void> {
    await unlink(join(this.#root, checkedKey(key))).catch((error) => {
      if (!isAbsent(error)) throw unavailable(error);
    });
  }

  async deleteAll(prefix: string): Promise<void> {
    const path = join(this.#root, checkedPrefix(prefix));
    try {
      rmSync(path, { recursive: true, force: true });
    } catch (error) {
      if (!isAbsent(error)) throw unavailable(error);
    }
  }
}

/** A new name outlasts a power cut only once the folder that holds it is synced. */
function syncNames(path: string, outermost: string): void {
  const descriptor = openSync(dirname(path), "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  if (path.length > outermost.length) syncNames(dirname(path), outermost);
}

function isAbsent(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "EISDIR"].includes(systemCodeOf(error) ?? "");
}

/** Tenants read this, so it holds no path of the server's. */
function unavailable(cause: unknown): Problem {
  if (isDiskFull(cause)) return diskFull(cause);
  const message = say("upload_folder_unusable", { cause: systemCodeOf(cause) });
  return new Problem("unavailable", message, { cause });
}
