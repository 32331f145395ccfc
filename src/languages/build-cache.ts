// Decides when one build of a function may use the dependencies that an earlier one installed.

import { createHash } from "node:crypto";
import type { BundleFile } from "#bundle/index.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { CacheOrder } from "./build-order.ts";

/** What decides the result of an install, besides the machine. */
export interface InstallInputs {
  /** Whatever else than a file's content the install depends on. */
  facts: unknown;
  /** The manifests, lock files and settings. A second list is for when a dependency has an install script. */
  files: (readonly BundleFile[])[];
  /** Set if the install is the whole build, and fills only these folders. */
  onlyFills?: string[];
  /** Whether a dependency is on a branch or a URL that only the lock file pins. */
  needsLock: boolean;
}

/** Builds share nothing unless all of this is the same. */
export interface CacheScope {
  /** The function. An API key may be limited to one function, so no other function's build may write its cache. */
  owner: string;
  /** Identifies the interpreter, which native code is compiled for. */
  runtime: string;
  /** The revision of the build's variables. */
  variables?: string;
}

export function cacheOrderOf(
  scope: CacheScope,
  scriptFiles: Record<string, string>,
  inputs: InstallInputs | undefined,
): CacheOrder {
  const keyOf = (files: readonly BundleFile[], index: number): string => {
    const { owner, runtime, variables } = scope;
    const hash = createHash("sha256");
    hash.update(
      JSON.stringify([index, owner, runtime, variables, scriptFiles, inputs?.facts, inputs?.onlyFills]),
    );
    for (const { path, content, executable } of files)
      hash.update(JSON.stringify([path, executable, content.length])).update(content);
    return hash.digest("hex").slice(0, 32);
  };
  return {
    folder: sha256Hex(scope.owner).slice(0, 32),
    keys: inputs?.files.map(keyOf) ?? [],
    needsLock: inputs?.needsLock ?? false,
  };
}
