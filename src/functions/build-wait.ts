// A build may have to wait for a slot. Its owner is told, and the wait does not count against any timeout.

import { Deadline } from "#support/deadline.ts";
import { say } from "#support/messages/index.ts";
import type { DeployContext } from "./deploy-request.ts";

/** It is stored in statuses, and a client of another release may look for it there. */
const OPENING = "Waiting for a build slot";

/** Called with the reason when a build begins to wait, and with nothing when it starts. */
export type WaitListener = (reason: string | undefined) => void;

export function waitReason(slots: number): string {
  return say("build_waits", { slots });
}

/** The message, if it is a `waitReason`. */
export function waitReasonIn(message: string | null | undefined): string | undefined {
  return message?.startsWith(OPENING) ? message : undefined;
}

/** A timeout that stands still while the build waits. */
export interface BuildTimeout extends Disposable {
  signal: AbortSignal;
  onWait: WaitListener;
}

export function buildTimeout(
  signal: AbortSignal,
  milliseconds: number,
  listener?: WaitListener,
): BuildTimeout {
  const deadline = new Deadline(signal, milliseconds);
  return {
    signal: deadline.signal,
    onWait(reason) {
      if (reason) deadline.pause();
      else deadline.resume();
      listener?.(reason);
    },
    [Symbol.dispose]: () => deadline.pause(),
  };
}

/** The signal and the `report` of a deploy, with its timeout applied. */
export type DeployTiming = Pick<DeployContext, "signal" | "report">;

export function deployTimeout({ signal, timeoutMs, report }: DeployContext): DeployTiming & Disposable {
  const timeout = buildTimeout(signal, timeoutMs);
  return {
    ...timeout,
    report(event) {
      if ("stage" in event) timeout.onWait(event.stage === "waiting" ? event.reason : undefined);
      report(event);
    },
  };
}
