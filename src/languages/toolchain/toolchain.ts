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
}

interface BuildTools {
  /** Shell scripts to put on the PATH, by name. `build` is the stock build. */
  scripts: Record<string, string>;
  env: Record<string, string>;
}

/** An installed language. Each method adds the mounts that its process needs. */
export interface Toolchain {
  server(mounts: MountSet): Promise<ServerCommand>;
  builder(mounts: MountSet): Promise<BuildTools>;
}

/** Fails with `unavailable`, saying how to install what is missing. */
export type FindToolchain = (context: LanguageContext) => Promise<Toolchain>;
