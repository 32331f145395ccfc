import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Daemon } from "#test/daemon.ts";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { runSless, sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";

const server = sharedServer();

const code = (mark = "") => ({
  "index.js": `module.exports = ({ request }) => { if (!request.query.ok) throw new Error("no"); return { status: 200, body: "${mark}" }; };`,
});

async function scrape(tenant: Tenant) {
  return Buffer.from((await tenant.api("GET /metrics")).body).toString();
}

/** By series, without the names' common start. */
async function samples(tenant: Tenant) {
  const lines = (await scrape(tenant)).matchAll(/^sless_function_(.+) (\S+)$/gm);
  return Object.fromEntries(
    [...lines].map(([, series, value]) => [series.replaceAll('"', ""), Number(value)]),
  );
}

test("series start at zero, count across versions, and show a key only its own functions", async () => {
  const tenant = await server.tenant();
  await Promise.all([tenant.deploy("f", code()), tenant.deploy("g", code(), { schedule: "@yearly" })]);
  const fresh = await samples(tenant);
  expect(new Set(Object.values(fresh))).toEqual(new Set([0]));
  expect(Object.keys(fresh)).toContainValues([
    "errors_total{function=f}",
    "version_errors_total{function=f,version=1}",
    "last_scheduled_success_timestamp_seconds{function=g}",
  ]);
  expect(Object.keys(fresh)).not.toContain("last_scheduled_success_timestamp_seconds{function=f}");

  const began = Date.now() / 1000;
  await tenant.text("/f");
  await tenant.deploy("f", code("two"));
  await tenant.text("/f?ok=1");
  const limited = await samples(await tenant.withKey({ scopes: ["read"], functions: ["f"] }));
  expect(limited).toMatchObject({
    "calls_total{function=f}": 2,
    "errors_total{function=f}": 1,
    "duration_seconds_bucket{function=f,le=300}": 2,
    "duration_seconds_bucket{function=f,le=+Inf}": 2,
    "duration_seconds_count{function=f}": 2,
    "version_errors_total{function=f,version=1}": 1,
    "version_calls_total{function=f,version=2}": 1,
    "version_errors_total{function=f,version=2}": 0,
  });
  expect(limited["gigabyte_seconds_total{function=f}"]).toBeCloseTo(
    (await tenant.api("GET /usage")).body.gb_seconds,
    9,
  );
  expect(limited["last_error_timestamp_seconds{function=f}"]).toBeWithin(began - 1, Date.now() / 1000 + 1);
  expect(Object.keys(limited).join()).not.toContain("function=g");
});

describeWith(["prometheus", "promtool"], "the example", () => {
  test("passes promtool, and its alerts fire in Prometheus for just the functions that failed", async () => {
    const tenant = await server.tenant();
    const example = (name: string) => readFileSync(join(repositoryRoot, "examples/prometheus", name), "utf8");
    const key = await runSless(["keys", "create", "prometheus", "--scopes", "read"], tenant.variables);
    const folder = scratchDirectory({
      "prometheus.yml": example("prometheus.yml")
        .replaceAll("30s", "1s")
        .replace("127.0.0.1:8090", new URL(server.url).host),
      "alerts.yml": example("alerts.yml"),
      "sless.key": key.stdout,
    });
    await Bun.$`promtool check config --lint=all --lint-fatal prometheus.yml`.cwd(folder).quiet();
    const address = `127.0.0.1:${freePorts(1)[0]}`;
    await using stack = new AsyncDisposableStack();
    const flags = {
      "config.file": join(folder, "prometheus.yml"),
      "storage.tsdb.path": join(folder, "data"),
      "web.listen-address": address,
    };
    const prometheus = stack.adopt(new Daemon("prometheus", flags), (daemon) => daemon.stop());
    const query = async (expression: string) => {
      const response = await fetch(
        `http://${address}/api/v1/query?${new URLSearchParams({ query: expression })}`,
      );
      const { result } = (await response.json()).data;
      return result.map(({ metric }) => `${metric.alertname ?? ""} ${metric.function}`.trim()).sort();
    };

    await Promise.all([
      tenant.deploy("shop", code()),
      tenant.deploy(
        "calm",
        { "index.js": "module.exports = () => ({ status: 200 });" },
        { schedule: "@every 1s" },
      ),
      tenant.deploy("report", code(), { schedule: "@every 1s" }),
    ]);
    await prometheus.until(async () => (await query("sless_function_errors_total")).length === 3);
    expect(await query('ALERTS{function="shop"}')).toEqual([]);

    await tenant.text("/shop");
    await eventually(async () => {
      expect(await query('ALERTS{alertstate="firing"}')).toEqual([
        "FunctionFailed report",
        "FunctionFailed shop",
        "ScheduledRunFailed report",
      ]);
      // A first error is an increase only because the series was at zero before it.
      expect(await query('ALERTS{alertname="FunctionErrorRateHigh",function="shop"}')).toHaveLength(1);
    }, 60_000);
    const checked = await Bun.$`promtool check metrics < ${Buffer.from(await scrape(tenant))}`
      .nothrow()
      .quiet();
    expect([checked.exitCode, checked.stderr.toString()]).toEqual([0, ""]);
  });
});
