import { sayJson, tell } from "#cli/output.ts";
import type { Problem, ProblemCode } from "#support/problem.ts";

export const exitCodes = {
  failed: 1,
  usage: 2,
  notSignedIn: 3,
  notFound: 4,
  functionFailed: 5,
  unavailable: 6,
} as const;

const byProblem: Partial<Record<ProblemCode, number>> = {
  bad_request: exitCodes.usage,
  unauthorized: exitCodes.notSignedIn,
  not_found: exitCodes.notFound,
  build_failed: exitCodes.functionFailed,
  load_failed: exitCodes.functionFailed,
  rollout_failed: exitCodes.functionFailed,
  unavailable: exitCodes.unavailable,
};

/** Tells of a failure, and answers with the exit code for it. */
export function reportFailure({ message, code }: Problem, { json }: { json?: boolean }): number {
  if (json) sayJson({ error: message, code });
  else tell(`sless: ${message}`);
  return byProblem[code] ?? exitCodes.failed;
}
