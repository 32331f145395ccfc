// Scaling that follows the load, and the queue in front of it, through `sless up`.
import { describe, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith, type Tool } from "#test/tools.ts";
import { create, fetchers, fetching, historyOf, startGate } from "./gate.ts";

const server = sharedServer();

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const logOf = async (tenant: Tenant) =>
  (await tenant.api("GET /functions/f/logs")).body.items.map(({ line }) => line);

/** It computes until its process ends, during the call or after it. */
const SPINNER = `const id = require("crypto").randomUUID();
const spin = () => { console.log("spinning"); for (;;); };
module.exports = ({ request: { query } }) => {
  if (query.spin) spin();
  if (query.later) setTimeout(spin, 10);
  return { status: 200, body: id };
};`;
const spins = (tenant: Tenant) => eventually(async () => expect(await logOf(tenant)).toContain("spinning"));

const serial: [keyof typeof fetchers, Tool[]][] = [
  ["php", ["php"]],
  ["ruby", ["ruby"]],
  ["perl", ["dancer2", "twiggy"]],
];
for (const [language, tools] of serial)
  describeWith(tools, `a function in ${language}`, () => {
    test("has as many calls under way as it may have instances", async () => {
      await using gate = startGate();
      const [tenant, count] = [await server.tenant(), language === "php" ? 8 : 3];
      await create(tenant, language, fetchers[language], { max_scale: 10 });
      const calls = times(count, () => tenant.text("/f", fetching(gate.url)));
      await gate.holds(count);
      gate.open();
      expect(await Promise.all(calls)).toEqual(Array(count).fill("through"));
      expect((await historyOf(tenant)).map((call) => call.wait_reason)).toEqual(Array(count).fill(null));
    });
  });

describeWith(["php"], "a serial function", () => {
  test("never runs the calls whose callers gave up, and its history says that they waited", async () => {
    await using gate = startGate();
    const tenant = await server.tenant();
    await create(tenant, "php", fetchers.php);
    const first = tenant.text("/f", fetching(`${gate.url}?first`));
    await gate.holds(1);
    // A call that has no record yet may not have arrived, so callers give up until ten have one.
    await eventually(async () => {
      await Promise.allSettled(
        times(10, () => tenant.call("/f", fetching(`${gate.url}?left`, AbortSignal.timeout(200)))),
      );
      const dropped = (await historyOf(tenant)).filter(
        (call) => call.status === 499 && call.wait_reason === "full",
      );
      expect(dropped.length).toBeGreaterThanOrEqual(10);
    });
    // By now the server has seen every caller leave, since it takes connections' events in order.
    await historyOf(tenant);
    gate.open();
    expect([await first, await tenant.text("/f", fetching(`${gate.url}?next`))]).toEqual([
      "through",
      "through",
    ]);
    expect(gate.arrived).toEqual(["first", "next"]);
  });

  test("that calls itself is refused with the reason, or gets another instance", async () => {
    const tenant = await server.tenant();
    const { url } = await create(tenant, "php", fetchers.php);
    expect(JSON.parse(await tenant.text("/f", fetching(url)))).toMatchObject({
      code: "rate_limited",
      error: expect.stringMatching(/called itself.*max_scale/),
    });
    await tenant.api("PATCH /functions/f", { max_scale: 2 });
    await tenant.settled("f");
    expect(await tenant.text("/f", fetching(url))).toBe("inner");
  });

  test("takes one call whatever max_concurrency says, and its owner is told", async () => {
    const { warnings } = await create(await server.tenant(), "php", fetchers.php, { max_concurrency: 4 });
    expect(warnings).toEqual([expect.stringContaining("one call at a time")]);
  });

  test("takes async calls on all its instances, and cuts none off when it gets more", async () => {
    await using gate = startGate();
    const tenant = await server.tenant();
    await create(tenant, "php", fetchers.php, { async: true });
    await Promise.all(times(3, () => tenant.text("/f", fetching(gate.url))));
    await gate.holds(1);
    await tenant.api("PATCH /functions/f", { max_scale: 3 });
    await gate.holds(3);
    gate.open();
    await eventually(async () =>
      expect((await historyOf(tenant)).map(({ status }) => status)).toEqual([200, 200, 200]),
    );
  });
});

describe("a Node function", () => {
  test("holds calls past max_concurrency, and takes them as soon as that is raised", async () => {
    await using gate = startGate();
    const tenant = await server.tenant();
    await create(tenant, "nodejs", fetchers.nodejs, { max_concurrency: 2 });
    const calls = times(3, () => tenant.text("/f", fetching(gate.url)));
    await gate.holds(2);
    await eventually(async () => {
      await tenant.call("/f", fetching(gate.url, AbortSignal.timeout(100))).catch(() => {});
      expect(await historyOf(tenant)).toContainEqual(expect.objectContaining({ wait_reason: "full" }));
    });
    expect(gate.arrived).toHaveLength(2);
    await tenant.api("PATCH /functions/f", { max_concurrency: null });
    await gate.holds(3);
    gate.open();
    expect(await Promise.all(calls)).toEqual(Array(3).fill("through"));
  });

  test("gives its waiting calls to a new version, and records that one", async () => {
    await using gate = startGate();
    const tenant = await server.tenant();
    await create(tenant, "nodejs", fetchers.nodejs, { max_concurrency: 1 });
    const first = tenant.text("/f", fetching(gate.url));
    await gate.holds(1);
    const waiting = tenant.text("/f", fetching(gate.url));
    await tenant.api("PUT /functions/f/code", { code: 'module.exports = () => "second";' });
    expect(await waiting).toBe("second");
    gate.open();
    await first;
    await eventually(async () =>
      expect((await historyOf(tenant)).map(({ version }) => version).sort()).toEqual([1, 2]),
    );
  });

  test("that is always on gets a new instance when its only one stays blocked", async () => {
    const tenant = await server.tenant();
    await create(tenant, "nodejs", SPINNER, { min_scale: 1, timeout_sec: 2 });
    await eventually(async () => {
      await tenant.text("/f?later=1");
      expect(await logOf(tenant)).toContain("spinning");
    });
    // A call that came before the instance was known to be blocked would end it by its timeout.
    await Bun.sleep(1500);
    await eventually(async () => expect((await tenant.call("/f")).status).toBe(200));
  });

  test("is stopped and metered if it goes on computing after its answer", async () => {
    const tenant = await server.tenant();
    await create(tenant, "nodejs", SPINNER, { timeout_sec: 2, memory_mb: 512 });
    const first = await tenant.text("/f?later=1");
    await eventually(async () =>
      // On a machine that gives it no turn for a while, its work has several entries.
      expect((await historyOf(tenant)).at(-1)).toMatchObject({
        ...{ trigger: "background", status: 504, version: 1 },
        error: expect.stringContaining("timeout of 2 s"),
      }),
    );
    const { body: usage } = await tenant.api("GET /usage");
    expect(usage).toMatchObject({ calls: 1, errors: 0 });
    expect(usage.gb_seconds).toBeGreaterThanOrEqual(1);
    expect(await tenant.text("/f")).not.toBe(first);
  });

  // It is last, since only the server's end stops what it starts.
  test("sends quick calls to another instance while one computes", async () => {
    const tenant = await server.tenant();
    await create(tenant, "nodejs", SPINNER, { max_scale: 4, timeout_sec: 120 });
    const first = await tenant.text("/f");
    const caller = new AbortController();
    const spinning = tenant.call("/f?spin=1", caller).catch(() => {});
    await spins(tenant);
    const answers = await Promise.all(times(6, () => tenant.text("/f")));
    expect(answers).toEqual(Array(6).fill(expect.stringMatching(/^[-\da-f]{36}$/)));
    expect(answers).not.toContain(first);
    caller.abort();
    await spinning;
  });
});
