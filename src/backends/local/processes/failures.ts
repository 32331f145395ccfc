// Error messages for failures inside a function's process.

import type { Exit } from "#backends/local/sandbox/child.ts";
import { MB } from "#support/bodies.ts";
import { say } from "#support/messages/index.ts";

const OUT_OF_MEMORY =
  /out of memory|allocation (still )?failed|bad_alloc|MemoryError|Cannot allocate memory|can't start new thread/i;
const RUNTIME_FRAME = /^[ \t]+at .*\b(node|sless:server):.*\n?|^Node\.js v\d.*\n?/gm;

export function isOutOfMemory(text: string): boolean {
  return OUT_OF_MEMORY.test(text);
}

/** Go prints so many stacks after this line that it drops out of the log's tail. */
export function isFatalOutOfMemory(line: string): boolean {
  return /^(fatal error|runtime\/cgo): /.test(line) && isOutOfMemory(line);
}

export function outOfMemory(limitBytes: number): string {
  return say("out_of_memory", { limit: Math.round(limitBytes / MB) });
}

/** Removes the runtime's stack frames, and keeps the function's own. */
export function withoutRuntimeFrames(text: string): string {
  return text.replace(RUNTIME_FRAME, "").trim();
}

export function describeExit(summary: string, exit: Exit, stderr: string): string {
  return `${say("process_exited", { summary, exit: exit.description })}\n${withoutRuntimeFrames(stderr)}`.trim();
}

/** V8 often crashes with no message when an allocation fails. */
export function crashHint({ description }: Exit, stderr: string, limitBytes: number): string {
  if (
    description !== say("exit_signal", { signal: "SIGSEGV" }) ||
    limitBytes === 0 ||
    /segmentation/i.test(stderr)
  )
    return "";
  return `\n${say("probably_out_of_memory", { limit: Math.round(limitBytes / MB) })}`;
}
