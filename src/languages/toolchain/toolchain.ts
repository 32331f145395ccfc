import type { MountSet } from "#support/mount-set.ts";

export interface LanguageContext {
  /** This language's own folder, which is emptied at each start. */
  directory: string;
  /** Shared between installations. */
  cacheDirectory: string;
  signal: AbortSignal;
}

export interface ServerCommand {
  /** The path of the socket to listen on is appended. */
  command: string[];
  env: Record<string, string>;
  /** It is the launcher of a `start_command`, and reads its order as one line of shell. */
  isLauncher?: true;
  /** The size of its /tmp, if the usual one is too small. */
  scratchBytes?: number;
}

export interface Tools {
  /** Shell scripts to put on the PATH, by name. `build` is the stock build. */
  scripts: Record<string, string>;
  env: Record<string, string>;
}

/** An installed language. Each method adds the mounts that its process needs. */
export interface Toolchain {
  /** Changes whenever installed native code may no longer load. */
  abi?: string;
  server(mounts: MountSet): Promise<ServerCommand>;
  /** The programs that a `start_command` can name. */
  tools(mounts: MountSet): Tools;
  builder(mounts: MountSet, code?: { isServer: boolean }): Promise<Tools>;
}

/** Fails with `unavailable`, saying how to install what is missing. */
export type FindToolchain = (context: LanguageContext) => Promise<Toolchain>;
