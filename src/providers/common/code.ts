// Plans and reads the code of any resource that takes a directory or a file.

import { type Bundle, NoFiles, readCodePath, readDirectory } from "#bundle/index.ts";
import { type CodeIdentity, identityOf, isSameCode } from "#functions/code-identity.ts";
import { isProblem } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";

export const codeAttributes = {
  excludes: tf.list(
    "Files to leave out, as `.gitignore` patterns. They are applied after the default patterns, so `!.env` includes that file again.",
    tf.element.string(),
  ),
  code_hash: tf.string(
    "Any text that changes with the code. When it changes, the code is read during the apply instead of the plan, so that another resource can write the code first.",
  ),
  source_hash: tf.string("A hash of the deployed files' paths, contents and executable bits.", {
    computed: true,
    stable: true,
  }),
  source_files: tf.map(
    "A hash of each deployed file, so that a plan can list the files that changed.",
    tf.element.string(),
    { computed: true, stable: true },
  ),
};

/** It is computed only so that the plan may keep the old patterns while the code is the same, as after an import. */
export const keptExcludes = tf.list(codeAttributes.excludes.description, tf.element.string(), {
  optional: true,
  computed: true,
  stable: true,
});

type Excludes = tf.Planned<typeof codeAttributes>["excludes"];

/** For code that is read again. The empty list of an import stays, since it means the same as none. */
export function planExcludes(configured: Excludes, prior: { excludes: string[] | null } | null): Excludes {
  return configured ?? (prior?.excludes?.length === 0 ? [] : null);
}

type CodeState = tf.State<typeof codeAttributes>;
export type CodePlan = Pick<tf.Planned<typeof codeAttributes>, "source_hash" | "source_files">;

export interface CodeSource {
  /** The attribute that gave the path. */
  attribute: string;
  path: string;
  kind: "directory" | "file";
  excludes: string[] | null;
}

const unknownCode: CodePlan = { source_hash: tf.UNKNOWN, source_files: tf.UNKNOWN };

export function codeState(identity: CodeIdentity | undefined): Pick<CodeState, keyof CodePlan> {
  return { source_hash: identity?.hash ?? null, source_files: identity?.files ?? null };
}

/**
 * How the code will change, or undefined if it will not. It is left unknown wherever another resource may
 * yet write it: when it is first deployed, when `code_hash` changes, and when its path is unknown or holds nothing.
 */
export async function planCode(
  source: CodeSource | tf.Unknown,
  { config, prior }: { config: tf.Planned<typeof codeAttributes>; prior: CodeState | null },
  context: tf.CallContext,
): Promise<CodePlan | undefined> {
  if (source === tf.UNKNOWN || (prior && config.code_hash !== null && config.code_hash !== prior.code_hash))
    return unknownCode;
  try {
    const bundle = await read(source);
    if (!prior) return unknownCode;
    return isSameCode(bundle, prior.source_hash ?? "") ? undefined : codeState(identityOf(bundle));
  } catch (error) {
    if (!(error instanceof NoFiles || isProblem(error, "not_found"))) throw unreadable(source, error);
    context.warn(
      "The code is not there yet",
      `${error.message} The apply fails unless it writes the code first.`,
      source.attribute,
    );
    return unknownCode;
  }
}

/** Reads the code for an apply, and refuses if it is no longer what the plan showed. */
export async function loadCode(source: CodeSource, planned: CodeState): Promise<Bundle> {
  const bundle = await read(source).catch((error) => {
    throw unreadable(source, error);
  });
  if (planned.source_hash && !isSameCode(bundle, planned.source_hash)) {
    throw new tf.DiagnosticError(
      "The code changed after the plan",
      "Nothing was deployed. Apply again.",
      source.attribute,
    );
  }
  return bundle;
}

function read({ path, kind, excludes }: CodeSource): Promise<Bundle> {
  return (kind === "directory" ? readDirectory : readCodePath)(path, { excludes: excludes ?? [] });
}

function unreadable({ attribute }: CodeSource, error: unknown): unknown {
  return isProblem(error) ? new tf.DiagnosticError("Cannot read the code", error.message, attribute) : error;
}
