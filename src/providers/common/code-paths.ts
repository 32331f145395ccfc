// For resources that take their code as either `source_dir` or `code_path`.
import * as tf from "#terraform-plugin/index.ts";
import type { CodeSource, codeAttributes } from "./code.ts";

// A path is computed only so that the plan may keep the old one while the code in it is the same.
const path = { optional: true, computed: true, stable: true };

export const pathAttributes = {
  source_dir: tf.string("The directory with the code. Set either this or `code_path`.", path),
  code_path: tf.string("The path of a zip archive, or of a single source file.", path),
};

type Paths = typeof pathAttributes & Pick<typeof codeAttributes, "excludes">;

/** Terraform lets a plan keep "" in place of a configured path, but not null. */
export const importedPaths = { source_dir: "", code_path: "" };

export function validatePaths({ source_dir, code_path }: tf.Planned<Paths>, report: tf.Report): void {
  if (typeof source_dir === "string" && typeof code_path === "string")
    report.error("Invalid combination", "Give only one of source_dir and code_path.", "code_path");
}

export function sourceOf({ source_dir, code_path, excludes }: tf.State<Paths>): CodeSource | undefined {
  if (source_dir) return { attribute: "source_dir", kind: "directory", path: source_dir, excludes };
  return code_path ? { attribute: "code_path", kind: "file", path: code_path, excludes } : undefined;
}

export function plannedSource(config: tf.Planned<Paths>): CodeSource | tf.Unknown | undefined {
  const paths = tf.knownPart(config, ["source_dir", "code_path", "excludes"]);
  return paths === tf.UNKNOWN ? tf.UNKNOWN : sourceOf(paths);
}

export function noCode(): tf.DiagnosticError {
  return new tf.DiagnosticError("No code", "Give one of source_dir and code_path.", "source_dir");
}
