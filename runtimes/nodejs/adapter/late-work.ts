// Makes the rest of a handler that answers and then goes on a part of its call.
import type { ServerResponse } from "node:http";
import { addWork, Call } from "./call.ts";
import type { UserFunction } from "./values.ts";

const ANSWERS = /\.(?:end|send|sendStatus|json|redirect|succeed|done)\s*\(|\b(?:callback|cb|done)\s*\(/;

/** Calls the handler through `call`, and gives what that does. */
export type Run = (response: ServerResponse, call: () => unknown) => unknown;

/**
 * The invoker must hear of later work with the answer, when the handler has not got there yet. So this goes by the text:
 * an `await` after the last answer. A wrong guess costs the invoker one more request.
 */
export function awaitsAfterAnswering(code: UserFunction["code"]): boolean {
  const parts = Function.prototype.toString.call(code).split(ANSWERS);
  return parts.length > 1 && /[;\n][\s\S]*\bawait\b/.test(parts.at(-1) ?? "");
}

export const runAsWork: Run = (response, call) => {
  Call.of(response)?.expectWork();
  const returned = call();
  addWork(response, Promise.resolve(returned));
  return returned;
};

export function runnerOf({ code }: UserFunction): Run {
  return awaitsAfterAnswering(code) ? runAsWork : (_, call) => call();
}
