// The dashboard and the alerts, against what a real server and operator expose.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { renderChart } from "#test/chart.ts";
import type { Daemon } from "#test/daemon.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { handling, V1 } from "#test/v1.ts";
import type { ClusterInstallation } from "../controller/installation.ts";
import { promtool } from "./promtool.ts";

const scrape = async ({ log }: Daemon) => (await fetch(log.match(/"metrics":"(.*?)"/)[1])).text();

/** Prometheus adds these. */
const TARGET_LABELS = ["instance", "job"];

async function queriesOfChart(): Promise<string[]> {
  const objects = await renderChart({
    monitoring: { alerts: { enabled: true } },
    settings: { SLESS_S3_BUCKET: "a" },
  });
  const { data, metadata } = objects.find(({ kind }) => kind === "ConfigMap");
  expect(metadata.labels.grafana_dashboard).toBe("1");
  const targets = JSON.parse(data["sless.json"]).panels.flatMap(({ targets = [] }) => targets);
  const [{ rules }] = objects.find(({ kind }) => kind === "PrometheusRule").spec.groups;
  expect(targets.length).toBeGreaterThan(20);
  return [...targets, ...rules].map(({ expr }) => expr.replaceAll("$__rate_interval", "5m"));
}

/** In a query that parses, any other word is a metric or a label. */
function namesIn(query: string): string[] {
  const words = query.replaceAll(/"[^"]*"|\[\w+\]/g, "").match(/\b[a-z_]\w*\b(?!\()/g);
  return words.filter((word) => !/^(sum|max|avg|by|and|or|unless|offset)$/.test(word));
}

export function metricsSuite(installation: ClusterInstallation) {
  test("each query of the dashboard and the alerts parses, and names only what is exposed", async () => {
    const v1 = await V1.of(await installation.newTenant());
    await v1.publish("f", handling("1"));
    await eventually(async () => expect(await v1.tenant.text("/f")).toBe("1"));
    const queries = await queriesOfChart();
    const rules = queries.map((expr, index) => ({ record: `query_${index}`, expr }));
    const folder = scratchDirectory({ rules: JSON.stringify({ groups: [{ name: "all", rules }] }) });
    await promtool("check", "rules", join(folder, "rules"));

    const samples = (await scrape(installation.servers[0])).replaceAll(/^#.*/gm, "");
    const exposed = new Set([...TARGET_LABELS, ...samples.match(/^\w+|\w+(?==")/gm)]);
    expect(queries.flatMap(namesIn).filter((name) => !exposed.has(name))).toEqual([]);
    expect(samples).toContain('sless_call_wait_seconds_bucket{le="2.5"}');
  });

  test("the metrics say who leads, and whether the database answers", async () => {
    const { servers, operators, postgres } = installation;
    const shows = (series: string) =>
      eventually(async () => expect(await scrape(servers[0])).toContain(series));
    await shows('sless_leader{lease="sless-schedules"} 1');
    const leading = (await Promise.all(operators.map(scrape))).map(
      (text) => text.match(/^sless_leader\{lease="sless-operator"\} (\d)/m)[1],
    );
    expect(leading.sort()).toEqual(["0", "1"]);

    await postgres.halt();
    await shows('sless_dependency_up{dependency="database"} 0').finally(() => postgres.resume());
    await shows('sless_dependency_up{dependency="database"} 1');
  });
}
