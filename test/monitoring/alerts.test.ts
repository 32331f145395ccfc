import { expect, test } from "bun:test";
import { join } from "node:path";
import { hasLabels } from "#store/store.ts";
import { chartDirectory, renderChart } from "#test/chart.ts";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { promtool } from "./promtool.ts";

const withAlerts = { monitoring: { alerts: { enabled: true } }, settings: { SLESS_S3_BUCKET: "uploads" } };

const rulesOf = async (values: object) =>
  (await renderChart(values)).find(({ kind }) => kind === "PrometheusRule");
const namesIn = ({ spec }) => spec.groups[0].rules.map(({ alert }) => alert);

const MINUTES = 60;
const always = (value: number) => `${value}x${MINUTES}`;
const perMinute = (count: number) => `0+${count}x${MINUTES}`;
const buckets = (name: string, counts: Record<string, number>) =>
  Object.fromEntries(
    Object.entries(counts).map(([le, count]) => [`${name}_bucket{le="${le}"}`, perMinute(count)]),
  );

/** An hour with some errors, waits, failed builds and skips that are the tenants' own. */
const healthy = {
  'sless_leader{lease="sless-schedules",instance="a"}': always(1),
  'sless_leader{lease="sless-schedules",instance="b"}': always(0),
  // One change of leader.
  'sless_leader{lease="sless-operator",instance="c"}': "1x50 0x9",
  'sless_leader{lease="sless-operator",instance="d"}': "0x51 1x8",
  'sless_dependency_up{dependency="database",instance="a"}': "1x57 0 1 1",
  'sless_dependency_up{dependency="database",instance="b"}': always(1),
  'sless_dependency_up{dependency="broker",instance="a"}': always(1),
  'sless_calls_total{trigger="http",status="2xx"}': perMinute(900),
  'sless_calls_total{trigger="http",status="5xx"}': perMinute(80),
  'sless_calls_total{trigger="queue",status="2xx"}': perMinute(15),
  'sless_calls_total{trigger="queue",status="5xx"}': perMinute(5),
  sless_unanswered_calls_total: perMinute(10),
  ...buckets("sless_call_duration_seconds", { 1: 900, 2.5: 950, 10: 1000, "+Inf": 1000 }),
  ...buckets("sless_call_wait_seconds", { 2.5: 150 }),
  sless_call_wait_seconds_count: perMinute(200),
  'sless_builds_total{result="succeeded"}': perMinute(1),
  'sless_builds_total{result="failed"}': perMinute(1),
  'sless_builds_total{result="interrupted"}': "0x50 1x9",
  sless_builds_waiting: "0x50 2x9",
  'sless_packages{phase="pending"}': always(0),
  'sless_skipped_runs_total{cause="tenant",instance="a"}': perMinute(3),
  'sless_skipped_runs_total{cause="platform",instance="a"}': always(2),
};

const without = (lease: string) =>
  Object.fromEntries(
    Object.keys(healthy).flatMap((series) => (series.includes(lease) ? [[series, "_"]] : [])),
  );
const flapping = Array(30).fill("1 0").join(" ");

/** What changes, and the only alert that must then be firing. */
const stories: [alert: string | undefined, changes: Record<string, string>][] = [
  [undefined, {}],
  // A few failures on an idle installation are a large share.
  [
    undefined,
    {
      ...Object.fromEntries(
        Object.keys(healthy).flatMap((it) => (/_call/.test(it) ? [[it, always(0)]] : [])),
      ),
      'sless_calls_total{trigger="http",status="5xx"}': perMinute(1),
      sless_unanswered_calls_total: perMinute(1),
    },
  ],
  ["SlessServerDown", without("sless-schedules")],
  ["SlessOperatorDown", without("sless-operator")],
  ["SlessNoLeader", { 'sless_leader{lease="sless-operator",instance="d"}': always(0) }],
  ["SlessLeaderFlapping", { 'sless_leader{lease="sless-operator",instance="c"}': flapping }],
  ["SlessDatabaseDown", { 'sless_dependency_up{dependency="database",instance="b"}': "1x50 0x9" }],
  ["SlessBrokerDown", { 'sless_dependency_up{dependency="broker",instance="a"}': "1x50 0x9" }],
  ["SlessCallsUnanswered", { sless_unanswered_calls_total: perMinute(70) }],
  ["SlessCallsFailing", { 'sless_calls_total{trigger="http",status="5xx"}': perMinute(400) }],
  ["SlessCallsWaiting", buckets("sless_call_wait_seconds", { 2.5: 50 })],
  ["SlessCallsSlow", buckets("sless_call_duration_seconds", { 1: 100, 2.5: 200 })],
  ["SlessBuildsFailing", { 'sless_builds_total{result="succeeded"}': always(7) }],
  ["SlessBuildsInterrupted", { 'sless_builds_total{result="interrupted"}': perMinute(1) }],
  ["SlessBuildsWaiting", { sless_builds_waiting: always(1) }],
  ["SlessBuildsWaiting", { 'sless_packages{phase="pending"}': always(1) }],
  ["SlessDeliveriesFailing", { 'sless_calls_total{trigger="async",status="5xx"}': perMinute(20) }],
  ["SlessSchedulesMissed", { 'sless_skipped_runs_total{cause="platform",instance="a"}': "2x55 3x4" }],
  ["SlessSchedulesMissed", { 'sless_skipped_runs_total{cause="platform",instance="new"}': "_x55 3x5" }],
];

describeWith(["helm", "promtool"], "the chart's alerts", () => {
  test("each fires for its fault and for no other, and none on a healthy installation", async () => {
    const rendered = await rulesOf(withAlerts);
    const tests = stories.map(([alert, changes]) => ({
      name: alert ?? "healthy",
      interval: "1m",
      input_series: Object.entries({ ...healthy, ...changes }).map(([series, values]) => ({
        series,
        values,
      })),
      promql_expr_test: [
        {
          expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
          eval_time: `${MINUTES}m`,
          exp_samples: alert ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
        },
      ],
    }));
    const folder = scratchDirectory({
      "rules.json": JSON.stringify(rendered.spec),
      "tests.json": JSON.stringify({ rule_files: ["rules.json"], tests }),
    });
    await promtool(
      "check",
      "rules",
      "--lint-fatal",
      join(folder, "rules.json"),
      join(chartDirectory, "files/alerts.yaml"),
    );
    await promtool("test", "rules", join(folder, "tests.json"));
    expect(new Set(stories.flatMap(([alert]) => alert ?? []))).toEqual(new Set(namesIn(rendered)));
  });

  test("they are off by default, and one can be left out by its name, as the operator's is where none runs", async () => {
    expect(await rulesOf({})).toBeUndefined();
    const monitoring = (disabled: string[]) => ({
      labels: { release: "kps" },
      alerts: { enabled: true, disabled },
    });
    const fewer = await rulesOf({ monitoring: monitoring(["SlessCallsSlow"]) });
    expect(new Set(namesIn(await rulesOf(withAlerts))).difference(new Set(namesIn(fewer)))).toEqual(
      new Set(["SlessCallsSlow", "SlessOperatorDown"]),
    );
    expect(fewer.metadata.labels).toMatchObject({ release: "kps", "app.kubernetes.io/name": "sless" });
    await expect(rulesOf({ monitoring: monitoring(["Slow"]) })).rejects.toThrow("has Slow, which is none of");
  });

  test("the ServiceMonitor selects the two Services of metrics", async () => {
    const objects = await renderChart({ ...withAlerts, monitoring: { serviceMonitor: { enabled: true } } });
    const { selector, endpoints } = objects.find(({ kind }) => kind === "ServiceMonitor").spec;
    const scraped = objects.filter(
      ({ kind, metadata, spec }) =>
        kind === "Service" &&
        hasLabels(metadata.labels, selector.matchLabels) &&
        spec.ports.some(({ name }) => name === endpoints[0].port),
    );
    expect(scraped.map(({ metadata }) => metadata.name).sort()).toEqual([
      "sless-metrics",
      "sless-operator-metrics",
    ]);
  });

  test("the chart renders with the values of release 0.1.20, which have no `monitoring`", async () => {
    expect((await renderChart({ monitoring: null })).map(({ kind }) => kind)).not.toContain("ConfigMap");
  });
});
