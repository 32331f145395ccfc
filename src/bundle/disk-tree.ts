import { constants, type Stats } from "node:fs";
import { lstat, open, readdir, realpath } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { coded, say } from "#support/messages/index.ts";
import { Problem, systemCodeOf } from "#support/problem.ts";
import { isExecutable } from "./bundle.ts";
import { quoted } from "./paths.ts";
import { type FileNode, type FolderNode, type TreeNode, unusable } from "./tree.ts";

/** Whether symbolic links may lead out of the root. */
type LinkReach = "anywhere" | "inside";

/** The files under a directory. Every path here is a real path, without symbolic links. */
export class DiskTree {
  constructor(
    private readonly root: string,
    private readonly reach: LinkReach,
  ) {}

  folder(path: string = this.root): FolderNode {
    return {
      kind: "folder",
      identity: path,
      names: () => readdir(path).catch((error) => this.failToRead(path, error)),
      open: (name) => this.nodeAt(join(path, name)),
    };
  }

  file(path: string, stats: Stats): FileNode {
    return {
      kind: "file",
      size: stats.size,
      executable: isExecutable(stats.mode),
      read: () => readUnchanged(path, stats).catch((error) => this.failToRead(path, error)),
    };
  }

  private async nodeAt(path: string): Promise<TreeNode> {
    try {
      const stats = await lstat(path);
      if (stats.isSymbolicLink()) return await this.follow(path);
      if (stats.isDirectory()) return this.folder(path);
      if (stats.isFile()) return this.file(path, stats);
      return unusable(say("special_file"));
    } catch (error) {
      return unusable(unreadable(error));
    }
  }

  private async follow(link: string): Promise<TreeNode> {
    const target = await realpath(link).catch((error: unknown) => ({ failure: systemCodeOf(error) }));
    if (this.reach === "inside" && !(typeof target === "string" && this.holds(target))) {
      // Every cause gets the same message, so that a build cannot probe which files exist on the server.
      return unusable(say("link_leads_outside"));
    }
    if (typeof target === "string") return this.nodeAt(target);
    return unusable(target.failure === "ELOOP" ? say("link_loop") : say("link_broken"));
  }

  private holds(path: string): boolean {
    return `${path}${sep}`.startsWith(`${this.root}${sep}`);
  }

  private failToRead(path: string, error: unknown): never {
    const name = quoted(relative(this.root, path) || ".").slice(1, -1);
    throw new Problem("invalid", coded("path_unreadable", { path: name, flaw: unreadable(error) }), {
      cause: error,
    });
  }
}

class FileChanged extends Error {}

/** Reads the file that was measured, and fails if a link or a pipe has replaced it since. */
async function readUnchanged(path: string, measured: Stats): Promise<Uint8Array> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    const isSame = stats.isFile() && stats.dev === measured.dev && stats.ino === measured.ino;
    if (!isSame || stats.size !== measured.size) throw new FileChanged();

    const content = new Uint8Array(stats.size);
    for (let filled = 0; filled < content.length; ) {
      const { bytesRead } = await file.read(content, filled, content.length - filled, filled);
      if (bytesRead === 0) throw new FileChanged();
      filled += bytesRead;
    }
    return content;
  } finally {
    await file.close();
  }
}

export function unreadable(error: unknown): string {
  if (error instanceof FileChanged) return say("file_changed");
  const code = systemCodeOf(error);
  return say("file_unreadable", { cause: code === "EACCES" ? say("permission_denied") : code });
}
