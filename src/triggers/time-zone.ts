// Turns times on a zone's clocks into instants, through the changes of daylight saving. All are in milliseconds.

interface TimesOnClock {
  /** The first one after this, on a clock that never changes. It is infinite if there is none. */
  next(after: number): number;
  /** A time that the clocks repeat counts only the first time, and one that they jump over comes as much later. */
  isOncePerDay: boolean;
}

/** A stretch of time in which a zone's clocks do not change. */
interface Period {
  offset: number;
  earlierOffset: number;
  start: number;
  end: number;
}

/** The first instant after this one at which the zone's clocks show one of the times. */
export function nextInZone(after: number, timeZone: string, times: TimesOnClock): number {
  for (let from = after + 1; ; ) {
    const period = periodAt(from, timeZone);
    const time = firstIn(period, from, times);
    if (time < period.end || !Number.isFinite(time)) return time;
    from = period.end;
  }
}

function firstIn(
  { offset, earlierOffset, start }: Period,
  from: number,
  { next, isOncePerDay }: TimesOnClock,
): number {
  const firstFrom = (time: number, by: number): number => next(time - 1 + by) - by;
  const settled = start + Math.abs(offset - earlierOffset);
  if (!isOncePerDay || from >= settled) return firstFrom(from, offset);
  if (offset < earlierOffset) return firstFrom(settled, offset);
  const moved = firstFrom(from, earlierOffset);
  return Math.min(firstFrom(from, offset), moved < settled ? moved : Infinity);
}

function periodAt(time: number, timeZone: string): Period {
  const here = Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(timeZone);
  // The search leaves out a change at the very instant that it starts from.
  const start = here.add({ nanoseconds: 1 }).getTimeZoneTransition("previous");
  return {
    offset: here.offsetNanoseconds / 1e6,
    earlierOffset: (start?.subtract({ nanoseconds: 1 }) ?? here).offsetNanoseconds / 1e6,
    start: start?.epochMilliseconds ?? Number.NEGATIVE_INFINITY,
    end: here.getTimeZoneTransition("next")?.epochMilliseconds ?? Number.POSITIVE_INFINITY,
  };
}
