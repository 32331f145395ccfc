import type { ReactNode } from "react";
import type { AsyncCall } from "#web/api/types.ts";
import { type Phase, PhaseBadge } from "#web/jobs/phase.tsx";

/** An async call's states are named and drawn as a job's are. */
export function phaseOfState(state: AsyncCall["state"]): Phase {
  return state === "waiting" ? "pending" : state;
}

export function AsyncState({ state }: Pick<AsyncCall, "state">): ReactNode {
  return <PhaseBadge phase={phaseOfState(state)} />;
}
