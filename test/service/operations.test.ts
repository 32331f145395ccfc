import { expect, test } from "bun:test";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { ConfigMaps } from "#store/core-kinds.ts";
import { eventually } from "#test/eventually.ts";
import { freePorts } from "#test/ports.ts";
import { runSless, Server, sharedServer } from "#test/server.ts";

const [metricsPort] = freePorts(1);
const server = sharedServer({
  MAX_FUNCTIONS_PER_USER: "3",
  SLESS_CONCURRENCY_LIMIT: "2",
  SLESS_METRICS_PORT: String(metricsPort),
});

const code = {
  "index.js":
    "module.exports = async ({ request }) => { await new Promise((done) => setTimeout(done, request.query.ms ?? 0)); return 'ok'; }",
};
const sless = (...args: string[]) => runSless([...args, "--data-dir", server.dataDirectory]);

test("the function limit holds under concurrent creates through every API, and a delete makes room", async () => {
  const tenant = await server.tenant();
  const viaConsole = async (name: string) =>
    (await tenant.api("POST /functions", { name, language: "nodejs", files: code })).body.code;
  const codeOf = (creation: Promise<unknown>) =>
    creation.then(
      () => undefined,
      (error) => error.code,
    );
  const spec = { environment: tenant.key("e"), package: {}, InvokeStrategy: {} };
  const outcomes = await Promise.all(
    [0, 1, 2].flatMap((n) => [
      viaConsole(`console-${n}`),
      codeOf(tenant.deploy(`simple-${n}`, code)),
      Bun.sleep(50 * n).then(() =>
        codeOf(tenant.store.create(Functions, { metadata: tenant.key(`plain-${n}`), spec })),
      ),
    ]),
  );
  expect(outcomes.filter(Boolean)).toEqual(Array(6).fill("limit_reached"));

  const listed = (await tenant.api("GET /functions")).body;
  expect(listed).toHaveLength(3);
  expect(await tenant.api(`POST /functions/${listed[0].name}/clone`, { name: "copy" })).toMatchObject({
    status: 429,
  });
  await tenant.api(`DELETE /functions/${listed[0].name}`);
  await tenant.deploy("last", code);
  expect(await tenant.api("PUT /functions/last/code", { code: "module.exports = () => 2" })).toMatchObject({
    status: 200,
  });
});

test("past its concurrency limit a tenant gets 429 with Retry-After, and its neighbour does not", async () => {
  const [busy, neighbour] = [await server.tenant(), await server.tenant()];
  await Promise.all([busy.deploy("f", code), neighbour.deploy("f", code)]);
  const leave = new AbortController();
  const slow = Array.from({ length: 3 }, () => busy.call("/f?ms=50000", { signal: leave.signal }));
  const refused = await Promise.race(slow);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
  expect(await neighbour.text("/f")).toBe("ok");
  leave.abort();
  await Promise.allSettled(slow);
  await eventually(async () => expect(await busy.text("/f")).toBe("ok"));
});

test("an answer that streams holds its place until it ends", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", {
    "index.js": 'module.exports = ({ response }) => new Promise(() => response.write("begun"));',
  });
  const leave = new AbortController();
  for (const _ of [1, 2]) await tenant.call("/f", { signal: leave.signal });
  expect((await tenant.call("/f")).status).toBe(429);
  leave.abort();
  await eventually(async () => expect((await tenant.api("GET /usage")).body.calls).toBe(2));
});

test("other objects are limited too, in proportion", async () => {
  const tenant = await server.tenant();
  const made = await Promise.allSettled(
    Array.from({ length: 32 }, (_, n) => tenant.store.create(ConfigMaps, { metadata: tenant.key(`c${n}`) })),
  );
  expect(made.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["limit_reached", "limit_reached"]);
});

test("metrics are on their own port, and the log is JSON with request ids", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", { ...code, "package.json": '{"scripts": {"install": "true"}}' });
  await tenant.call("/f");
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  const expected = [
    'sless_calls_total{trigger="http",status="2xx"}',
    "sless_call_duration_seconds_count",
    'sless_builds_total{result="succeeded"}',
    "sless_build_duration_seconds_count",
    'sless_packages{phase="succeeded"}',
  ];
  for (const series of expected)
    expect(Number(metrics.split(`\n${series} `)[1]?.split("\n")[0])).toBeGreaterThan(0);
  expect((await fetch(`${server.url}/metrics`)).status).toBe(404);

  const { headers } = await fetch(`${server.url}/console/api/auth`, {
    method: "POST",
    headers: tenant.authorization,
  });
  const logged = () =>
    server.log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  await eventually(() =>
    expect(logged()).toContainEqual(
      expect.objectContaining({ requestId: headers.get("x-request-id"), namespace: tenant.namespace }),
    ),
  );
});

test("the administrator finds, meters, limits, suspends and removes a tenant", async () => {
  const sub = '=ann, "the first"@example.test';
  const tenant = await server.tenant(sub);
  await tenant.deploy("f", code);
  await tenant.call("/f");

  expect((await sless("tenants", "list")).stdout).toMatch(
    new RegExp(`${tenant.namespace} +${sub} +1/3 .* active`),
  );
  expect(
    JSON.parse((await sless("tenants", "find", `${server.url}/fn/${tenant.namespace}/f`, "--json")).stdout),
  ).toMatchObject([{ sub, functions: ["f"] }]);
  expect((await sless("usage", "--csv")).stdout).toContain(
    `,${tenant.namespace},"'=ann, ""the first""@example.test",1,0,`,
  );
  expect(await sless("usage", "--month", "2020-13")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--month"),
  });

  expect((await sless("tenants", "quota", sub, "--functions", "1")).stdout).toMatch(/functions +1\n/);
  await expect(tenant.deploy("g", code)).rejects.toMatchObject({ code: "limit_reached" });

  await sless("tenants", "suspend", tenant.namespace);
  expect([(await tenant.call("/f")).status, (await tenant.api("GET /functions")).status]).toEqual([403, 403]);
  await sless("tenants", "resume", tenant.namespace.slice(-16));
  expect(await tenant.text("/f")).toBe("ok");

  expect(await sless("tenants", "delete", sub)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--yes"),
  });
  expect(await sless("tenants", "delete", sub, "--yes")).toMatchObject({ status: 0 });
  expect([(await tenant.call("/f")).status, await tenant.stored()]).toEqual([404, []]);
  expect(await sless("tenants", "suspend", sub)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no tenant"),
  });
});

test("on SIGTERM a call under way is answered and recorded, and the commands work on the stopped installation", async () => {
  await using own = await new Server().start();
  const tenant = await own.tenant();
  await tenant.deploy("f", {
    "index.js":
      "module.exports = async () => { console.log('begun'); await new Promise((done) => setTimeout(done, 1500)); return 'ok'; }",
  });
  const answer = tenant.text("/f");
  await eventually(async () =>
    expect((await tenant.api("GET /functions/f/logs")).body.items).not.toEqual([]),
  );
  expect([await own.stop(), await answer]).toEqual([0, "ok"]);
  const { stdout } = await runSless(["usage", "--json", "--data-dir", own.dataDirectory]);
  expect(JSON.parse(stdout)).toMatchObject([{ namespace: tenant.namespace, calls: 1 }]);
});
