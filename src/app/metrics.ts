import { Counter, Gauge, Registry } from "prom-client";
import type { Package } from "#backends/fission/objects/kinds.ts";
import type { Informer } from "#store/informer.ts";
import { CallMetrics } from "./call-metrics.ts";
import type { RequestHandler } from "./listener.ts";

const phases = ["pending", "running", "succeeded", "failed", "none"];

/** For Prometheus. No label names a tenant or a function, so the series stay few; history has that detail. */
export class Metrics {
  readonly #registry = new Registry();
  readonly calls = new CallMetrics(this.#registry);
  readonly #builds = new Counter({
    name: "sless_builds_total",
    help: "Builds that ended.",
    labelNames: ["result"],
    registers: [this.#registry],
  });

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

  readonly handle: RequestHandler = async (_, { pathname }) =>
    pathname === "/metrics"
      ? new Response(await this.#registry.metrics(), {
          headers: { "content-type": this.#registry.contentType },
        })
      : new Response("Only /metrics is here.\n", { status: 404 });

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
