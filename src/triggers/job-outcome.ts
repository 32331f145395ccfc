import type { InvokeResult } from "#invocation/runner.ts";
import { capped } from "#support/bodies.ts";
import { parseJson } from "#support/json.ts";
import { say } from "#support/messages/index.ts";
import type { Outcome } from "./driver.ts";

/** It is kept in the job's status, and in Terraform's state. */
const LONGEST_RESULT = 64 * 1024;

export async function outcomeOf({ response, failure, thrown }: InvokeResult): Promise<Outcome> {
  const tooLong = new RangeError();
  const text = await new Response(response.body && capped(response.body, LONGEST_RESULT, () => tooLong))
    .text()
    .catch((error) => (error === tooLong ? undefined : Promise.reject(error)));
  if (failure) return { succeeded: false, message: failure };
  // In most styles the answer to an exception is a bare 500.
  if (!response.ok && thrown) return { succeeded: false, message: thrown };
  if (!response.ok)
    return { succeeded: false, message: say("run_answered", { status: response.status, body: text ?? "…" }) };
  // The work is done, so that must not read as a failure.
  if (text === undefined) return { succeeded: true, message: JSON.stringify(say("result_not_kept")) };
  return { succeeded: true, message: parseJson(text) === undefined ? JSON.stringify(text) : text };
}
