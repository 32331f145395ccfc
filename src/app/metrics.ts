import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Package } from "#backends/fission/objects/kinds.ts";
import type { Invocation } from "#history/history.ts";
import type { Informer } from "#store/informer.ts";
import type { RequestHandler } from "./listener.ts";

const phases = ["pending", "running", "succeeded", "failed", "none"];

/** For Prometheus. No label names a tenant or a function, so the series stay few; history has that detail. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #calls = this.#counter("sless_calls_total", "Calls of functions.", ["trigger", "status"]);
  readonly #coldStarts = this.#counter(
    "sless_cold_starts_total",
    "Calls that are known to have waited for code to load.",
  );
  readonly #duration = new Histogram({
    name: "sless_call_duration_seconds",
    help: "The time that calls took.",
    buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
    registers: [this.#registry],
  });
  readonly #builds = this.#counter("sless_builds_total", "Builds that ended.", ["result"]);

  constructor(packages: Informer<Package>, countTenants: () => number) {
    packages.subscribe((_, { before, after }) => {
      const [from, to] = [phaseOf(before), phaseOf(after)];
      const wasBuilding = before !== undefined && (from === "pending" || from === "running");
      if (wasBuilding && (to === "succeeded" || to === "failed")) this.#builds.inc({ result: to });
    });
    this.#gauge("sless_packages", "Packages, by the phase of their build.", ["phase"], (gauge) => {
      const counted = Map.groupBy(packages.all(), phaseOf);
      for (const phase of phases) gauge.set({ phase }, counted.get(phase)?.length ?? 0);
    });
    this.#gauge("sless_tenants", "Tenants.", [], (gauge) => gauge.set(countTenants()));
    this.#gauge("process_resident_memory_bytes", "The server's memory.", [], (gauge) =>
      gauge.set(process.memoryUsage.rss()),
    );
  }

  /** This takes about 1 µs of CPU. Binding the labels in advance measured no faster. */
  countCall({ trigger, status, durationMs, coldStart }: Invocation): void {
    this.#calls.inc({ trigger, status: `${Math.floor(status / 100)}xx` });
    // How long a WebSocket stayed open is no latency.
    if (status !== 101) this.#duration.observe(durationMs / 1000);
    if (coldStart) this.#coldStarts.inc();
  }

  readonly handle: RequestHandler = async (_, { pathname }) =>
    pathname === "/metrics"
      ? new Response(await this.#registry.metrics(), {
          headers: { "content-type": this.#registry.contentType },
        })
      : new Response("Only /metrics is here.\n", { status: 404 });

  #counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[], measure: (gauge: Gauge) => void): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: [this.#registry],
      collect: () => measure(gauge),
    });
  }
}

function phaseOf(pkg: Package | undefined): string {
  return pkg?.status?.buildstatus || "pending";
}
