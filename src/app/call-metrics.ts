import { Counter, Histogram, type Registry } from "prom-client";
import type { Invocation } from "#history/history.ts";

/** Counting a call takes about 1 µs of CPU. Binding the labels in advance measured no faster. */
export class CallMetrics {
  readonly #calls: Counter;
  readonly #coldStarts: Counter;
  readonly #duration: Histogram;

  constructor(registry: Registry) {
    this.#calls = new Counter({
      name: "sless_calls_total",
      help: "Calls of functions.",
      labelNames: ["trigger", "status"],
      registers: [registry],
    });
    this.#coldStarts = new Counter({
      name: "sless_cold_starts_total",
      help: "Calls that are known to have waited for code to load.",
      registers: [registry],
    });
    this.#duration = new Histogram({
      name: "sless_call_duration_seconds",
      help: "The time that calls took.",
      buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
      registers: [registry],
    });
  }

  count({ trigger, status, durationMs, coldStart }: Invocation): void {
    this.#calls.inc({ trigger, status: `${Math.floor(status / 100)}xx` });
    this.#duration.observe(durationMs / 1000);
    if (coldStart) this.#coldStarts.inc();
  }
}
