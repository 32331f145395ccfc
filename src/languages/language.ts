import type { Bundle, BundleFile } from "#bundle/index.ts";
import type { BuildScript } from "./build-plan.ts";
import type { HandlerStyle } from "./handler-styles.ts";

export type LanguageName = "nodejs" | "python" | "go" | "php" | "ruby" | "perl";

export interface AdaptedCode {
  /** The user's files, byte for byte, and the adapter. */
  files: BundleFile[];
  /** For `Function.spec.package.functionName`. */
  functionName: string;
  /** When set, the Package holds these bytes as one bare file, instead of a zip of `files`. */
  bare?: Uint8Array;
}

/** The files by which a project is recognised as written in a language. */
export interface ProjectMarkers {
  manifests: readonly string[];
  extensions: readonly string[];
}

/** All that a deploy needs to know about one language. */
export interface Language {
  name: LanguageName;
  aliases: readonly string[];
  markers: ProjectMarkers;
  /** These also occur beside other languages' code, as a `cdk.ts` does, so they lose a tie against `markers`. */
  weakMarkers?: Partial<ProjectMarkers>;
  /** Fission's image. It and the builder's are of one release, since a runtime may load only what its own builder made. */
  image: string;
  /** Empty for a language that has no builder. */
  builderImage: string;
  buildCommand: string;
  environmentVersion: number;
  /** Left out by a language that has only its own handler, which counts as `fission`. */
  handlerStyles?: readonly HandlerStyle[];
  /** Set by `forServers`. */
  runsServers?: true;
  /** A process takes one call at a time. */
  isSerial?: true;
  /** Whether the code has dependencies that `buildCommand` would install. */
  needsBuild(bundle: Bundle): boolean;
  /** Takes the place of `buildCommand` for a simple function. */
  buildScript?: BuildScript;
  /**
   * Detects the entrypoint, or checks the form of a given one. Whether a given one exists is known only
   * when it is loaded, since a build may write it.
   */
  entrypointOf(bundle: Bundle, given?: string): string;
  /**
   * The file that holds the handler. With a bundle it is one of its files, or else `invalid` is thrown.
   * Without one, it is the name to store a one-file snippet under, so that the entrypoint finds it.
   */
  sourceFile(entrypoint: string | undefined, bundle?: Bundle): string;
  /** Refuses code that has a file where the adapter goes. */
  adapt(bundle: Bundle, entrypoint: string): AdaptedCode;
  withoutAdapter(bundle: Bundle): Bundle;
  /** The user's files in an `AdaptedCode.bare`, or nothing if `adapt` did not write these bytes. */
  fromBare?(bytes: Uint8Array): Bundle | undefined;
}
