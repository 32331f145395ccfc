import { isProblem, messageOf } from "#support/problem.ts";

/** An attribute's name, or the steps to something inside one: `["labels", "team"]`, `["rule", 0, "port"]`. */
export type Path = string | readonly (string | number)[];

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly path?: Path;
}

export interface Report {
  error(summary: string, detail: string, path?: Path): void;
  warn(summary: string, detail: string, path?: Path): void;
}

/** An error with its own summary and the path of the attribute that caused it. */
export class DiagnosticError extends Error {
  override readonly name = "DiagnosticError";

  constructor(
    readonly summary: string,
    readonly detail: string,
    readonly path?: Path,
  ) {
    super(`${summary}: ${detail}`);
  }
}

/** Collects what one call has to tell the user. */
export class Diagnostics implements Report {
  readonly all: Diagnostic[] = [];

  readonly error = (summary: string, detail: string, path?: Path): void => {
    this.all.push({ severity: "error", summary, detail, path });
  };

  readonly warn = (summary: string, detail: string, path?: Path): void => {
    this.all.push({ severity: "warning", summary, detail, path });
  };

  /** Records something thrown, under this summary unless it brings its own. */
  caught(error: unknown, summary: string): void {
    if (error instanceof DiagnosticError) this.error(error.summary, error.detail, error.path);
    else this.error(summary, isProblem(error) ? error.message : `Unexpected error: ${messageOf(error)}`);
  }
}
