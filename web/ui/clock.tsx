import { type ReactNode, useEffect, useState } from "react";
import { formatDateTime, formatSpan } from "#web/i18n/format.ts";

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

export function Moment({ time, precision }: { time: string; precision?: "short" | "medium" }): ReactNode {
  return <time dateTime={time}>{formatDateTime(time, precision)}</time>;
}

export function Countdown({ until }: { until: string }): ReactNode {
  return (
    <time dateTime={until} title={formatDateTime(until)}>
      {formatSpan(Date.parse(until) - useNow())}
    </time>
  );
}

export function Elapsed(): ReactNode {
  const [start] = useState(Date.now);
  // Hidden from screen readers, which would otherwise read it out every second.
  return (
    <span className="muted" aria-hidden="true">
      {formatSpan(useNow() - start)}
    </span>
  );
}
