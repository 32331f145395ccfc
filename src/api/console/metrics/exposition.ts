// Prometheus' text format. prom-client only counts in memory, and cannot be given a histogram that was counted elsewhere.

export const CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

export interface Sample {
  /** Such as a histogram's `_bucket`. */
  suffix?: string;
  labels: Record<string, string | number>;
  value: number;
}

export interface Metric {
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  samples: Sample[];
}

export function exposition(metrics: Metric[]): string {
  return metrics
    .flatMap(({ name, type, help, samples }) => [
      `# HELP ${name} ${help}\n`,
      `# TYPE ${name} ${type}\n`,
      ...samples.map(({ suffix = "", labels, value }) => `${name}${suffix}{${labelsOf(labels)}} ${value}\n`),
    ])
    .join("");
}

function labelsOf(labels: Sample["labels"]): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${String(value).replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`)
    .join(",");
}
