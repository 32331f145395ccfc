import type { ReactNode } from "react";
import { formatDateTime } from "#web/i18n/format.ts";

export interface Bar {
  time: string;
  value: number;
  /** Drawn pale, behind the value. */
  peak?: number;
  description: string;
}

interface Props {
  title: string;
  headline: string;
  bars: Bar[];
  tone?: "danger";
  formatValue(value: number): string;
  formatTick(time: string): string;
}

/** A round number that is at least the value, and whose half is whole. */
function ceilingOf(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return Math.max(1, Math.ceil(value / magnitude / 2)) * 2 * magnitude;
}

export function BarChart({ title, headline, bars, tone, formatValue, formatTick }: Props): ReactNode {
  const top = ceilingOf(Math.max(...bars.map(({ value, peak }) => peak ?? value)));
  const heightOf = (value = 0): { height: string } => ({
    height: value > 0 ? `max(2px, ${(value / top) * 100}%)` : "0",
  });
  const ticks = [bars[0], bars[Math.floor(bars.length / 2)], bars.at(-1)];
  return (
    <section className={`card padded chart ${tone ?? ""}`} aria-label={title}>
      <div className="row spread wrap">
        <h2>{title}</h2>
        <strong>{headline}</strong>
      </div>
      <div className="plot" aria-hidden="true">
        <div className="values">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{formatValue(value)}</span>
          ))}
        </div>
        <div className="bars">
          {bars.map(({ time, value, peak, description }) => (
            <div key={time}>
              <i className="peak" style={heightOf(peak)} />
              <i style={heightOf(value)} />
              <span className="readout">
                {formatDateTime(time)} · <b>{description}</b>
              </span>
            </div>
          ))}
        </div>
        <div className="ticks">
          {ticks.map((bar) => bar && <span key={bar.time}>{formatTick(bar.time)}</span>)}
        </div>
      </div>
    </section>
  );
}
