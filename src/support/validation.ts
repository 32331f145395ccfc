import type { z } from "zod";
import { aboutField, type Message, say } from "./messages/index.ts";
import { Problem, type ProblemCode } from "./problem.ts";

const MOST_TOLD = 10;

/** Turns a function that says what is wrong with a value into a zod refinement. */
export function unless<T>(
  validate: (value: T) => string | undefined,
): (value: T, context: z.RefinementCtx) => void {
  return (value, context) => {
    const message = validate(value);
    if (message) context.addIssue({ code: "custom", message });
  };
}

/**
 * The parsed value, or a Problem that names each field that is wrong. Values are never quoted. If the caller knows the
 * fields by other names than the schema does, `names` has those.
 */
export function validated<T>(
  schema: z.ZodType<T>,
  value: unknown,
  code: ProblemCode = "invalid",
  names: Record<string, string> = {},
): T {
  const result = schema.safeParse(value, {
    error: ({ code, input }) =>
      (code === "invalid_type" || code === "invalid_union") && input === undefined
        ? say("required")
        : undefined,
  });
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MOST_TOLD).flatMap((issue) => describeIssue(issue, names));
  throw new Problem(code, issues.slice(0, MOST_TOLD));
}

function describeIssue(issue: z.core.$ZodIssue, names: Record<string, string>): Message[] {
  const path = issue.path
    .map(String)
    .map((key, depth) => (depth === 0 && Object.hasOwn(names, key) ? names[key] : key));
  const field = (...more: string[]): string => [...path, ...more].join(".") || "the body";
  if (issue.code === "unrecognized_keys")
    return issue.keys.slice(0, MOST_TOLD).map((key) => aboutField(field(key), say("unknown_field")));
  if (issue.code === "invalid_key")
    return issue.issues.map(({ message }) => aboutField(field(), say("name_invalid", { reason: message })));
  return [aboutField(field(), issue.message)];
}
