import type { FunctionView } from "#api/console/function-view.ts";
import type { Counters } from "#history/history.ts";
import { DAY_MS, DURATION_BOUNDS_MS } from "#history/records.ts";
import type { Metric, Sample } from "./exposition.ts";

type Amount = Exclude<keyof Counters, "function" | "version" | "buckets">;

/** A function or one of its versions, with the counters that add up to it. */
interface Subject {
  labels: Sample["labels"];
  counters: Counters[];
}

/**
 * Every function has its series from its deploy on, at zero, since Prometheus sees no increase in a series' first sample.
 * For the same reason the main series have no `version`: each deploy would start new ones.
 */
export function functionMetrics(views: FunctionView[], all: Counters[]): Metric[] {
  const byName = Map.groupBy(all, (counters) => counters.function);
  const functions = views.map((view) => ({
    view,
    labels: { function: view.name },
    counters: byName.get(view.name) ?? [],
  }));
  const scheduled = functions.filter(
    ({ view, counters }) => view.schedule || counters.some(({ lastScheduledAt }) => lastScheduledAt > 0),
  );
  const versions = functions.flatMap(({ view, counters }) => versionsOf(view, counters));
  return [
    counter("calls", "Calls that have ended.", functions, "calls"),
    counter("errors", "Calls that ended with a 5xx status.", functions, "errors"),
    counter("abandoned_calls", "Calls whose caller left, or did not send its body.", functions, "abandoned"),
    counter("cold_starts", "Calls that are known to have waited for code to load.", functions, "coldStarts"),
    counter("gigabyte_seconds", "Memory times duration, as in usage.", functions, "gbSeconds"),
    counter("skipped_runs", "Times of a schedule that were not run.", functions, "skipped"),
    {
      name: "sless_function_duration_seconds",
      type: "histogram",
      help: "The time that calls took, without WebSockets.",
      samples: functions.flatMap(histogramOf),
    },
    timestamp("last_call", "When the latest call began", functions, "lastCallAt"),
    timestamp("last_error", "When the latest call with a 5xx status ended", functions, "lastErrorAt"),
    timestamp(
      "last_scheduled",
      "When a scheduled run last began or was skipped",
      scheduled,
      "lastScheduledAt",
    ),
    timestamp(
      "last_scheduled_success",
      "When the last successful scheduled run began",
      scheduled,
      "lastScheduledSuccessAt",
    ),
    counter("version_calls", "Calls that have ended, by version.", versions, "calls"),
    counter("version_errors", "Calls that ended with a 5xx status, by version.", versions, "errors"),
  ];
}

/** Those that can get calls, and for a day those that did. Older ones would only add series. */
function versionsOf(view: FunctionView, counters: Counters[]): Subject[] {
  const recent = counters.filter(({ lastCallAt }) => lastCallAt > Date.now() - DAY_MS);
  const numbers = [
    ...Object.keys(view.traffic),
    view.latest_version,
    ...recent.map(({ version }) => version),
  ];
  return [...new Set(numbers.map(Number))]
    .filter((version) => version > 0)
    .map((version) => ({
      labels: { function: view.name, version },
      counters: counters.filter((each) => each.version === version),
    }));
}

function counter(name: string, help: string, subjects: Subject[], amount: Amount): Metric {
  const samples = subjects.map(({ labels, counters }) => ({
    labels,
    value: sum(counters.map((each) => each[amount])),
  }));
  return { name: `sless_function_${name}_total`, type: "counter", help, samples };
}

function timestamp(name: string, help: string, subjects: Subject[], amount: Amount): Metric {
  const samples = subjects.map(({ labels, counters }) => ({
    labels,
    value: Math.max(0, ...counters.map((each) => each[amount])) / 1000,
  }));
  return { name: `sless_function_${name}_timestamp_seconds`, type: "gauge", help: `${help}, or 0.`, samples };
}

function histogramOf({ labels, counters }: Subject): Sample[] {
  const within = (index: number): number =>
    sum(counters.flatMap(({ buckets }) => buckets.slice(0, index + 1)));
  const bounds = [...DURATION_BOUNDS_MS.map((ms) => ms / 1000), "+Inf"];
  return [
    ...bounds.map((le, index) => ({ suffix: "_bucket", labels: { ...labels, le }, value: within(index) })),
    { suffix: "_sum", labels, value: sum(counters.map(({ totalMs }) => totalMs)) / 1000 },
    { suffix: "_count", labels, value: within(bounds.length) },
  ];
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
