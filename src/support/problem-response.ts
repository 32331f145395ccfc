import type { Log } from "./log.ts";
import { diskFull, isDiskFull, isProblem, isTimeout, Problem } from "./problem.ts";

/** Converts an error to a Problem that is safe to show. The details of an internal error go to the log. */
export function toldProblem(err: unknown, log: Log, requestId: string = crypto.randomUUID()): Problem {
  if (isProblem(err)) return err;
  if (isTimeout(err)) return new Problem("timeout", "The time allowed for this request ran out.");
  log.error({ err, requestId }, "Unexpected error");
  if (isDiskFull(err)) return diskFull(err);
  return new Problem(
    "internal",
    `Something went wrong on the server. Its log has the cause, under ${requestId}.`,
  );
}

export function problemResponse(
  { message, code, status }: Problem,
  headers: Record<string, string> = {},
): Response {
  const challenge = status === 401 ? { "www-authenticate": "Bearer" } : undefined;
  const retryAfter = code === "rate_limited" ? { "retry-after": "1" } : undefined;
  return Response.json(
    { error: message, code },
    { status, headers: { ...challenge, ...retryAfter, ...headers } },
  );
}
