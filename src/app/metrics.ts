import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Package } from "#backends/fission/objects/kinds.ts";
import type { BuildObserver } from "#backends/pods/build-results.ts";
import type { Invocation } from "#history/history.ts";
import type { Informer } from "#store/informer.ts";
import { formatKey } from "#store/store.ts";
import { causes } from "#triggers/schedule-plan.ts";
import type { RequestHandler } from "./listener.ts";

const phases = ["pending", "running", "succeeded", "failed", "none"];

/** For Prometheus. No label names a tenant or a function, so the series stay few; history has that detail. */
export class Metrics {
  readonly registry = new Registry();
  readonly #calls = this.#counter("sless_calls_total", "Calls of functions.", ["trigger", "status"]);
  readonly #coldStarts = this.#counter(
    "sless_cold_starts_total",
    "Calls that are known to have waited for code to load.",
  );
  readonly #unanswered = this.#counter(
    "sless_unanswered_calls_total",
    "Calls that no instance answered, since it crashed or could not be reached.",
  );
  readonly #skips = this.#counter("sless_skipped_runs_total", "Schedules' times that had no run.", ["cause"]);
  readonly #wait = new Histogram({
    name: "sless_call_wait_seconds",
    help: "The time that calls waited for an instance, of those that had to.",
    buckets: [0.1, 0.5, 2.5, 10, 30],
    registers: [this.registry],
  });
  readonly #duration = new Histogram({
    name: "sless_call_duration_seconds",
    help: "The time that calls took.",
    buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
    registers: [this.registry],
  });
  readonly #builds = this.#counter("sless_builds_total", "Builds that ended.", ["result"]);
  readonly #buildDuration = new Histogram({
    name: "sless_build_duration_seconds",
    help: "The time that builds took, without their wait for a slot.",
    buckets: [2.5, 5, 10, 20, 40, 80, 160, 320, 640],
    registers: [this.registry],
  });

  /** `images` are the pods driver's builds. */
  constructor(packages: Informer<Package>, countTenants: () => number, images?: BuildObserver) {
    // Prometheus sees no increase in the first sample of a new series.
    for (const result of ["succeeded", "failed", ...(images ? ["interrupted"] : [])])
      this.#builds.inc({ result }, 0);
    for (const cause of ["platform", "tenant"]) this.#skips.inc({ cause }, 0);
    this.#countBuildsOf(packages);
    images?.onEnd((result, seconds) => this.#countBuild(result, seconds));
    this.#gauge("sless_builds_waiting", "The pods driver's builds that wait for a slot.", [], (gauge) =>
      gauge.set(images?.countWaiting() ?? 0),
    );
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
  countCall({ trigger, status, durationMs, coldStart, waitedMs, error }: Invocation): void {
    this.#calls.inc({ trigger, status: `${Math.floor(status / 100)}xx` });
    // How long a WebSocket stayed open is no latency.
    if (status !== 101) this.#duration.observe(durationMs / 1000);
    if (coldStart) this.#coldStarts.inc();
    if (waitedMs) this.#wait.observe(waitedMs / 1000);
    // A 502 that the function itself sent has no error.
    if (status === 502 && error) this.#unanswered.inc();
  }

  countSkip({ error = "", times = 1 }: Invocation): void {
    const isOurs = [causes.down, causes.stopped, causes.lost].some((cause) => error.includes(cause));
    this.#skips.inc({ cause: isOurs ? "platform" : "tenant" }, times);
  }

  readonly handle: RequestHandler = async (_, { pathname }) =>
    pathname === "/metrics"
      ? new Response(await this.registry.metrics(), {
          headers: { "content-type": this.registry.contentType },
        })
      : new Response("Only /metrics is here.\n", { status: 404 });

  #countBuildsOf(packages: Informer<Package>): void {
    const starts = new Map<string, number>();
    packages.subscribe((key, { before, after }) => {
      const [id, from, to] = [formatKey(key), phaseOf(before), phaseOf(after)];
      if (!before || from === to) return;
      const start = starts.get(id);
      if (to === "running") starts.set(id, performance.now());
      else starts.delete(id);
      if (["pending", "running"].includes(from) && ["succeeded", "failed"].includes(to))
        this.#countBuild(to, start && (performance.now() - start) / 1000);
    });
  }

  /** The duration is unknown for a build that began before this process did. */
  #countBuild(result: string, seconds: number | undefined): void {
    this.#builds.inc({ result });
    if (seconds !== undefined) this.#buildDuration.observe(seconds);
  }

  #counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[], measure: (gauge: Gauge) => void): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => measure(gauge),
    });
  }
}

function phaseOf(pkg: Package | undefined): string {
  return pkg?.status?.buildstatus || "pending";
}
