import { Problem, type ProblemCode } from "#support/problem.ts";

/** A refusal for which HTTP prescribes headers, such as `Allow`. */
export class Refusal extends Problem {
  constructor(
    code: ProblemCode,
    message: string,
    readonly headers: Record<string, string>,
  ) {
    super(code, message);
  }
}
