import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { EngineContext } from "#backends/local/context.ts";
import { directoryWithRoom } from "#backends/local/disk-full-fallback.ts";
import { KeyedLock } from "#support/async.ts";
import { removeTree } from "#support/files.ts";
import { type Dependencies, duplicate, type UnpackedCode, unpackDependencies } from "./code-files.ts";

/** A deploy runs the old process beside the new one, so a function that goes idle after it gives back two. */
const MOST_IDLE_COPIES = 2;

/** Called when the process has ended, and before its folder is removed. */
export type GiveBack = () => Promise<void>;

/**
 * One set of installed dependencies on disk. Linking thousands of files for each process would take longer than
 * loading them, so a process borrows a whole copy, which one rename moves in and another moves out.
 */
export class DependencyTree {
  /** The Packages that have these dependencies. */
  users = 0;
  readonly #idle: string[] = [];

  constructor(
    private readonly context: EngineContext,
    private readonly folder: string,
    /** The unpacked archive that holds the folder. It is never lent. */
    private readonly original: UnpackedCode,
  ) {}

  /** Puts the dependencies into a copy of the code. */
  async lendTo(code: string): Promise<GiveBack | undefined> {
    const destination = join(code, this.folder);
    const isReadOnly = this.context.sandbox.status.active;
    await mkdir(dirname(destination), { recursive: true });
    const source = { ...this.original, path: join(this.original.path, this.folder) };
    if (!(await this.#moveIdleTo(destination))) await duplicate(source, destination, isReadOnly);
    // Without a sandbox the process may have changed its copy.
    return isReadOnly ? () => this.#takeBack(destination) : undefined;
  }

  async remove(): Promise<void> {
    await Promise.all([this.original.path, ...this.#idle.splice(0)].map(removeTree));
  }

  async #moveIdleTo(destination: string): Promise<boolean> {
    const copy = this.#idle.pop();
    if (!copy) return false;
    try {
      await rename(copy, destination);
      return true;
    } catch {
      // While the disk is full, processes have their folders on another file system.
      await removeTree(copy);
      return false;
    }
  }

  async #takeBack(lent: string): Promise<void> {
    const copy = join(this.context.runDirectory, `dependencies-${crypto.randomUUID()}`);
    await rename(lent, copy);
    if (this.users > 0 && this.#idle.length < MOST_IDLE_COPIES) this.#idle.push(copy);
    else await removeTree(copy);
  }
}

/** Unpacks each set of dependencies once for all of a tenant's Packages that have it. */
export class DependencyTrees {
  readonly #trees = new Map<string, DependencyTree>();
  readonly #lock = new KeyedLock();

  constructor(private readonly context: EngineContext) {}

  /** The tree stays until `release` is called. */
  acquire(
    namespace: string,
    archive: Uint8Array,
    { folder, digest }: Dependencies,
  ): Promise<{ tree: DependencyTree; release(): Promise<void> }> {
    const id = `${namespace}/${digest}`;
    return this.#lock.run(id, async () => {
      const tree = this.#trees.get(id) ?? (await this.#unpack(archive, folder));
      this.#trees.set(id, tree);
      tree.users++;
      const release = async (): Promise<void> => {
        if (--tree.users > 0) return;
        this.#trees.delete(id);
        await tree.remove();
      };
      return { tree, release };
    });
  }

  async #unpack(archive: Uint8Array, folder: string): Promise<DependencyTree> {
    const { runDirectory, limits } = this.context;
    const top = join(directoryWithRoom(runDirectory), `dependencies-${crypto.randomUUID()}`);
    try {
      return new DependencyTree(
        this.context,
        folder,
        await unpackDependencies(archive, limits.archive, top, folder),
      );
    } catch (error) {
      await removeTree(top);
      throw error;
    }
  }
}
