import { expect, test } from "bun:test";
import { silentLog } from "#support/log.ts";
import { freePorts } from "#test/ports.ts";
import { causes, describeSkip } from "#triggers/schedule-plan.ts";
import { registerHealth } from "./health-metrics.ts";
import { Metrics } from "./metrics.ts";

const newMetrics = () => new Metrics({ subscribe() {}, all: () => [] }, () => 0);

test("a database that hangs and a broker that is away are down, and the scrape still answers", async () => {
  const { registry } = newMetrics();
  const settings = { SLESS_RABBITMQ_URL: `amqp://127.0.0.1:${freePorts(1)[0]}` };
  const history = { check: () => new Promise(() => {}) };
  registerHealth(registry, { history }, { settings, log: silentLog, signal: new AbortController().signal });
  const text = await registry.metrics();
  expect(text).toContain('sless_dependency_up{dependency="database"} 0');
  expect(text).toContain('sless_dependency_up{dependency="broker"} 0');
});

test("the platform's faults are counted apart from the tenants' own", async () => {
  const metrics = newMetrics();
  metrics.countSkip({ error: describeSkip({ due: 0, cause: causes.down, count: 4, last: 9 }), times: 4 });
  metrics.countSkip({ error: describeSkip({ due: 0 }) });
  metrics.countSkip({ error: describeSkip({ due: 0, cause: causes.running }) });
  const call = { trigger: "http", durationMs: 4000 };
  metrics.countCall({ ...call, status: 502, error: "The instance ended." });
  metrics.countCall({ ...call, status: 502 });
  metrics.countCall({ ...call, status: 500, error: "The handler threw.", waitedMs: 3000 });
  expect((await metrics.registry.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      'sless_skipped_runs_total{cause="platform"} 5',
      'sless_skipped_runs_total{cause="tenant"} 1',
      "sless_unanswered_calls_total 1",
      "sless_call_wait_seconds_sum 3",
      "sless_call_wait_seconds_count 1",
    ]),
  );
});
