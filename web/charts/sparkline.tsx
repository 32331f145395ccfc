import type { ReactNode } from "react";
import { formatNumber } from "#web/i18n/format.ts";

const HEIGHT = 20;
const STEP = 4;

export function Sparkline({ values }: { values: number[] }): ReactNode {
  const highest = Math.max(1, ...values);
  const bars = values.map(
    (value, index) => `M${index * STEP + STEP / 2} ${HEIGHT}v${-1 - (value / highest) * (HEIGHT - 1)}`,
  );
  const total = values.reduce((sum, value) => sum + value, 0);
  return (
    <span className="sparkline">
      <svg
        width={values.length * STEP}
        height={HEIGHT}
        aria-hidden="true"
        className={total > 0 ? undefined : "idle"}
      >
        <path d={bars.join("")} />
      </svg>
      {formatNumber(total)}
    </span>
  );
}
