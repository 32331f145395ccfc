// How a TimeTrigger holds its schedule. One that the platform fires is parked: its `cron` is a date that never comes,
// so Fission's timer leaves it alone, and the real one is in an annotation. One write then hands it over.

import type { TimeTrigger } from "#backends/fission/objects/kinds.ts";
import { annotations } from "#store/labels.ts";
import { isOff } from "#store/switches.ts";
import { withoutNullish } from "#support/records.ts";
import { withSundayAsZero } from "#triggers/cron.ts";

const NEVER = "0 0 31 2 *";

export function isParked({ metadata, spec }: TimeTrigger): boolean {
  return spec.cron === NEVER && metadata.annotations?.[annotations.schedule] !== undefined;
}

/** One that is switched off is parked too, unless somebody has edited `cron` since, which Fission's timer obeys. */
export function isSwitchedOff(trigger: TimeTrigger): boolean {
  return isOff(trigger, "schedule") && isParked(trigger);
}

/** The schedule as its owner wrote it. If somebody has edited `cron` since, that counts. */
export function cronOf({ metadata, spec }: TimeTrigger): string {
  const written = metadata.annotations?.[annotations.schedule];
  return written && [NEVER, withSundayAsZero(written)].includes(spec.cron) ? written : spec.cron;
}

/** What an interval is counted from. */
export function sinceOf({ metadata }: TimeTrigger): string | undefined {
  return metadata.annotations?.[annotations.scheduleSince] ?? metadata.creationTimestamp;
}

export function withSchedule<T extends TimeTrigger>(
  trigger: T,
  cron: string,
  { parks, since = new Date().toISOString() }: { parks: boolean; since?: string },
): T {
  const stored = parks ? NEVER : withSundayAsZero(cron);
  const marks = {
    ...trigger.metadata.annotations,
    [annotations.schedule]: parks || stored !== cron ? cron : undefined,
    [annotations.scheduleSince]: since,
  };
  return {
    ...trigger,
    metadata: { ...trigger.metadata, annotations: withoutNullish(marks) },
    spec: { ...trigger.spec, cron: stored },
  };
}
