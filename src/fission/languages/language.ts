import type { Bundle, BundleFile } from "#bundle/index.ts";

export type LanguageName = "nodejs" | "python";

export interface AdaptedCode {
  /** The user's files, byte for byte, and the adapter. */
  files: BundleFile[];
  /** For `Function.spec.package.functionName`. */
  functionName: string;
}

/** All that a deploy needs to know about one language. */
export interface Language {
  name: LanguageName;
  aliases: readonly string[];
  image: string;
  builderImage: string;
  buildCommand: string;
  environmentVersion: number;
  /** Whether the code has dependencies to install. */
  needsBuild(bundle: Bundle): boolean;
  /**
   * Detects the entrypoint, or checks the form of a given one. Whether a given one exists is known only
   * when it is loaded, since a build may write it.
   */
  entrypointOf(bundle: Bundle, given?: string): string;
  /** Refuses code that has a file where the adapter goes. */
  adapt(bundle: Bundle, entrypoint: string): AdaptedCode;
  withoutAdapter(bundle: Bundle): Bundle;
}
