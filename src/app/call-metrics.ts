import { Counter, type Metric, type Registry } from "prom-client";
import type { Invocation } from "#history/history.ts";

const DURATION = "sless_call_duration_seconds";
const BOUNDS_SEC = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, Number.POSITIVE_INFINITY];

/** Counts calls in plain numbers, which become series at a scrape. The library's own counting is 4% of a warm call. */
export class CallMetrics {
  /** By trigger, then by the status's first digit. */
  readonly #calls = new Map<string, number[]>();
  readonly #buckets = BOUNDS_SEC.map((bound) => ({ bound, count: 0 }));
  readonly #coldStarts: Counter;
  #seconds = 0;

  constructor(registry: Registry) {
    const calls: Counter = new Counter({
      name: "sless_calls_total",
      help: "Calls of functions.",
      labelNames: ["trigger", "status"],
      registers: [registry],
      collect: () => this.#moveCallsTo(calls),
    });
    this.#coldStarts = new Counter({
      name: "sless_cold_starts_total",
      help: "Calls that are known to have waited for code to load.",
      registers: [registry],
    });
    // The library's Histogram takes observations only one at a time, but a registry needs no more than this.
    const histogram = { name: DURATION, help: "The time that calls took.", type: "histogram" };
    const get = (): object => ({ ...histogram, values: this.#durationSeries() });
    registry.registerMetric({ ...histogram, get } as unknown as Metric);
  }

  count({ trigger, status, durationMs, coldStart }: Invocation): void {
    const byClass = this.#calls.getOrInsertComputed(trigger, () => []);
    const statusClass = Math.floor(status / 100);
    byClass[statusClass] = (byClass[statusClass] ?? 0) + 1;
    const seconds = durationMs / 1000;
    for (const bucket of this.#buckets) if (seconds <= bucket.bound) bucket.count++;
    this.#seconds += seconds;
    if (coldStart) this.#coldStarts.inc();
  }

  #moveCallsTo(counter: Counter): void {
    for (const [trigger, byClass] of this.#calls)
      byClass.forEach(
        (count, statusClass) => void counter.inc({ trigger, status: `${statusClass}xx` }, count),
      );
    this.#calls.clear();
  }

  #durationSeries(): { metricName: string; labels?: object; value: number }[] {
    return [
      ...this.#buckets.map(({ bound, count }) => ({
        metricName: `${DURATION}_bucket`,
        labels: { le: Number.isFinite(bound) ? bound : "+Inf" },
        value: count,
      })),
      { metricName: `${DURATION}_sum`, value: this.#seconds },
      { metricName: `${DURATION}_count`, value: this.#buckets.at(-1)?.count ?? 0 },
    ];
  }
}
