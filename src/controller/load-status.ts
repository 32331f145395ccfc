// What the service reports of deployed code, as an object's status keeps it.

import type { LiveFunction, StoredFunction } from "#functions/backend.ts";
import type { FunctionDescription } from "#functions/deploy-request.ts";
import { numberOf, warningsOf } from "#functions/version.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { say } from "#support/messages/index.ts";
import { type FunctionJob, isObserved, type Workload } from "./objects.ts";

export function loadStatusOf({
  pickedStyle,
  warnings = [],
}: Pick<FunctionDescription, "pickedStyle" | "warnings">): {
  handlerStyle: HandlerStyle | undefined;
  warnings: string[];
} {
  return { handlerStyle: pickedStyle, warnings };
}

/** The status of a function that another door made, or changed last. */
export function editedStatusOf(
  stored: StoredFunction,
  { version, isIntact, flaw, settings }: LiveFunction,
): NonNullable<Workload["status"]> {
  return {
    phase: isIntact ? "Ready" : "Failed",
    message: isIntact ? say("changed_through_other_door") : flaw,
    image: version?.image,
    version: version && numberOf(stored, version),
    rollout: undefined,
    lastBuiltAt: version?.createdAt,
    ...loadStatusOf({
      pickedStyle: version?.loadReport.style,
      warnings: version && warningsOf(version, settings.route),
    }),
  };
}

export function pickedStyleOf({ status }: Workload | FunctionJob): HandlerStyle | undefined {
  // Release 0.1.20 had one style, and wrote neither field.
  const isFromEarlierRelease = status && "image" in status && status.warnings === undefined;
  return isFromEarlierRelease ? "event" : status?.handlerStyle;
}

/** None while a change is under way, since they would be taken for the new code's. */
export function currentWarningsOf(object: Workload | FunctionJob): string[] {
  const { phase, warnings = [] } = (isObserved(object) && object.status) || {};
  return phase === "Pending" || phase === "Building" ? [] : warnings;
}
