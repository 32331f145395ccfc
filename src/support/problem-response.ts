import type { Log } from "./log.ts";
import type { Message } from "./messages/index.ts";
import { coded } from "./messages/index.ts";
import { recognise, withNestedMessages } from "./messages/recognise.ts";
import { diskFull, isDiskFull, isProblem, isTimeout, Problem } from "./problem.ts";

const LINES_AT_EACH_END = 10;

/** Converts an error to a Problem that is safe to show. The details of an internal error go to the log. */
export function toldProblem(err: unknown, log: Log, requestId: string = crypto.randomUUID()): Problem {
  if (isProblem(err)) return err;
  if (isTimeout(err)) return new Problem("timeout", coded("request_timed_out"));
  log.error({ err, requestId }, "Unexpected error");
  if (isDiskFull(err)) return diskFull(err);
  return new Problem("internal", coded("internal_error", { requestId }));
}

export function problemResponse(
  { message, code, status }: Problem,
  headers: Record<string, string> = {},
  details?: Message[],
): Response {
  const challenge = status === 401 ? { "www-authenticate": "Bearer" } : undefined;
  const retryAfter = code === "rate_limited" ? { "retry-after": "1" } : undefined;
  return Response.json(
    { error: message, code, details },
    { status, headers: { ...challenge, ...retryAfter, ...headers } },
  );
}

/** An API's answer also has the code and the parameters of each message of ours that is in its text. */
export function detailedResponse(problem: Problem): Response {
  const { messages, message } = problem;
  const details =
    messages.length > 0 ? messages : recognise(endsOf(message)).filter((part) => typeof part !== "string");
  return problemResponse(
    problem,
    {},
    details.map((detail) => withNestedMessages(detail)),
  );
}

/** Searching all of a build's log would hold up calls, and our own sentences are at its ends. */
function endsOf(text: string): string {
  const lines = text.split("\n");
  return lines.toSpliced(LINES_AT_EACH_END, lines.length - 2 * LINES_AT_EACH_END).join("\n");
}
