import type { z } from "zod";
import { Problem, type ProblemCode } from "./problem.ts";

/** Turns a function that says what is wrong with a value into a zod refinement. */
export function unless<T>(
  validate: (value: T) => string | undefined,
): (value: T, context: z.RefinementCtx) => void {
  return (value, context) => {
    const message = validate(value);
    if (message) context.addIssue({ code: "custom", message });
  };
}

/** The parsed value, or a Problem that names each field that is wrong. Values are never quoted. */
export function validated<T>(schema: z.ZodType<T>, value: unknown, code: ProblemCode = "invalid"): T {
  const result = schema.safeParse(value, {
    error: ({ code, input }) =>
      (code === "invalid_type" || code === "invalid_union") && input === undefined
        ? "is required"
        : undefined,
  });
  if (result.success) return result.data;
  throw new Problem(code, result.error.issues.slice(0, 10).flatMap(describeIssue).join("; "));
}

function describeIssue(issue: z.core.$ZodIssue): string[] {
  const field = (...more: string[]): string => [...issue.path, ...more].join(".") || "the body";
  if (issue.code === "unrecognized_keys")
    return issue.keys.map((key) => `${field(key)}: is not a known field`);
  if (issue.code === "invalid_key")
    return issue.issues.map(({ message }) => `${field()}: the name ${message}`);
  return [`${field()}: ${issue.message}`];
}
