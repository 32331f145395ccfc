// What an adapter tells the invoker in the headers of an answer. `languages/adapter.ts` has the contract.

import { AWAIT_HEADER, THROWN_HEADER, WORKING_HEADER } from "#languages/adapter.ts";
import { coded, say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import type { InvokeRequest } from "./runner.ts";

export interface AdapterNotes {
  thrown?: string;
  /** Set if the call goes on working after its answer. The answer to this request comes when that has ended. */
  awaitWork?: InvokeRequest;
}

/** Removes the notes from the headers. */
export function takeNotes(headers: Headers): AdapterNotes {
  const thrown = take(headers, THROWN_HEADER);
  const token = take(headers, WORKING_HEADER);
  return {
    thrown: thrown === null ? undefined : thrownIn(thrown),
    awaitWork:
      token === null ? undefined : { method: "GET", path: "/", headers: new Map([[AWAIT_HEADER, token]]) },
  };
}

function take(headers: Headers, name: string): string | null {
  const value = headers.get(name);
  if (value !== null) headers.delete(name);
  return value;
}

/** Decodes what a handler threw. Unlike `decodeURIComponent`, this accepts any text. */
export function thrownIn(header: string): string {
  return new URLSearchParams(`cause=${header}`).get("cause") || say("handler_failed");
}

/** Given the headers of the answer to `awaitWork`, resolves to what `InvokeResult.settled` does. */
export function workOutcome(answered: Promise<Headers | undefined>): Promise<string | undefined> {
  const failed = (cause?: string): string | undefined => cause && say("late_work_failed", { cause });
  return answered.then(
    (headers) => failed(headers && takeNotes(headers).thrown),
    (error) => failed(messageOf(error)),
  );
}

export function timedOut(timeoutMs: number): Problem {
  return new Problem("timeout", coded("function_timed_out", { seconds: timeoutMs / 1000 }));
}
