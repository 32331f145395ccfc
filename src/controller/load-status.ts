// What a driver reports of deployed code, as an object's status keeps it.
import type { LoadReport } from "#languages/adapter.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { type FunctionJob, isObserved, type Workload } from "./objects.ts";

export function loadStatusOf({ style, warnings = [] }: LoadReport): {
  handlerStyle: HandlerStyle | undefined;
  warnings: string[];
} {
  return { handlerStyle: style, warnings };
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
