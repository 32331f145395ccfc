// Versions, traffic and can_invoke, whichever backend runs them.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import type { Installation } from "../controller/driver.suite.ts";

const SAYS_WORD =
  'module.exports = () => { console.log("said", process.env.WORD); return process.env.WORD; };';

/** It calls the function or the queue that its query names, and answers with what came back. */
export const CALLER = `module.exports = async ({ request: { query } }) => {
  const { SLESS_FUNCTIONS_URL, SLESS_QUEUES_URL, SLESS_FUNCTION_TOKEN } = process.env;
  if (query.token) return SLESS_FUNCTION_TOKEN;
  const url = query.queue ? SLESS_QUEUES_URL + "/" + query.queue + "/messages" : SLESS_FUNCTIONS_URL + "/" + query.call;
  const response = await fetch(url, { method: "POST", body: "hi", headers: { authorization: "Bearer " + SLESS_FUNCTION_TOKEN } });
  return response.status + " " + (await response.text());
};`;

export async function change(tenant: Tenant, route: string, body?: object) {
  const { status, body: answer } = await tenant.api(route, body);
  expect(status, answer.error).toBeLessThan(300);
  const fn = await tenant.settled(answer.name, 240_000);
  expect(fn.buildError).toBeNull();
  return fn;
}

export async function tally(count: number, call: () => Promise<string>) {
  const counts: Record<string, number> = {};
  for (let made = 0; made < count; made++) {
    const answer = await call();
    counts[answer] = (counts[answer] ?? 0) + 1;
  }
  return counts;
}

export function versionsSuite(installation: Installation) {
  test("a private function's versions are listed, tried, given a share of the calls, and rolled back to", async () => {
    const tenant = await installation.newTenant();
    await tenant.api("POST /auth");
    const before = await installation.leftovers(tenant);
    const name = "a-function-whose-name-has-the-most-characters-x-50";
    const path = `/functions/${name}`;
    const call = () => tenant.text(`/${name}`, { headers: tenant.authorization });
    await change(tenant, "POST /functions", {
      name,
      language: "nodejs",
      code: SAYS_WORD,
      private: true,
      env: { WORD: "one" },
    });
    await change(tenant, `PATCH ${path}`, { env: { WORD: "two" } });
    const settings = { env: { WORD: "three" }, secret_env: { KEY: "hush-hush" } };
    expect(
      await change(tenant, `PUT ${path}/code`, { code: SAYS_WORD, settings, no_traffic: true }),
    ).toMatchObject({
      version: 2,
      latest_version: 3,
      traffic: { 2: 100 },
      env: { WORD: "two" },
    });
    expect(await call()).toBe("two");
    expect((await tenant.api(`GET ${path}/diff?from=2&to=3`)).body.settings).toMatchObject([
      { name: "env.WORD", from: "two", to: "three" },
      { name: "secret_env.KEY", change: "added", to: null },
    ]);
    expect((await tenant.api(`GET ${path}/dependents`)).body).toEqual({ items: [] });
    expect((await tenant.api(`POST ${path}/invoke?version=3`)).body.response_raw).toBe("three");
    expect((await tenant.api(`POST ${path}/invoke?version=9`)).body.error).toContain(
      "no version 9. It keeps: 1, 2, 3",
    );

    expect(await change(tenant, `PUT ${path}/traffic`, { weights: { 2: 80, 3: 20 } })).toMatchObject({
      traffic: { 2: 80, 3: 20 },
    });
    await eventually(async () => expect((await tally(50, call)).three).toBeWithin(7, 14));
    expect((await tenant.call(`/${name}`)).status).toBe(401);
    expect((await tenant.api(`GET ${path}/versions`)).body.items).toMatchObject([
      {
        version: 3,
        percent: 20,
        door: "console",
        changes: { from: 2, settings: ["env.WORD", "secret_env.KEY"], files: [] },
      },
      { version: 2, percent: 80, created_by: (await tenant.api("POST /auth")).body.sub },
      { version: 1, percent: 0, changes: null },
    ]);
    await eventually(async () => {
      const { items } = (await tenant.api(`GET ${path}/invocations`)).body;
      expect(new Set(items.map(({ version }) => version))).toEqual(new Set([2, 3]));
      expect(JSON.stringify((await tenant.api(`GET ${path}/logs?limit=1000`)).body)).toContain("said three");
      const callsOf = async (query = "") =>
        (await tenant.api(`GET ${path}/activity${query}`)).body.steps.reduce(
          (sum, { calls }) => sum + calls,
          0,
        );
      expect([await callsOf("?version=3"), await callsOf("?version=1")]).toEqual([
        (await callsOf()) - (await callsOf("?version=2")),
        0,
      ]);
    });
    expect((await tenant.api("GET /functions")).body).toHaveLength(1);

    for (const _ of [1, 2])
      expect(await change(tenant, `POST ${path}/rollback`, { version: 1 })).toMatchObject({
        version: 1,
        traffic: { 1: 100 },
        private: true,
      });
    await eventually(async () => expect(await tally(20, call)).toEqual({ one: 20 }));
    await tenant.api(`DELETE ${path}`);
    await eventually(async () => expect(await installation.leftovers(tenant)).toEqual(before), 120_000);
  }, 600_000);

  test("a function calls what its can_invoke names, with a token that the other never sees", async () => {
    const tenant = await installation.newTenant();
    const code =
      "module.exports = ({ request: { method, url, headers } }) => [method, url, headers.authorization].join();";
    await Promise.all([
      change(tenant, "POST /functions", {
        name: "inner",
        language: "nodejs",
        code,
        private: true,
        route: null,
      }),
      change(tenant, "POST /functions", {
        name: "outer",
        language: "nodejs",
        code: CALLER,
        can_invoke: ["inner", "absent"],
      }),
    ]);
    await eventually(async () =>
      expect(await tenant.text(`/outer?call=${encodeURIComponent("inner/a?b=1")}`)).toBe("200 POST,/a?b=1,"),
    );
    expect(await tenant.text("/outer?call=outer")).toMatch(/^403 .*limited to inner, absent, not to outer/);
    expect(await tenant.text("/outer?call=absent")).toMatch(/^404 .*does not exist/);
    const token = await tenant.text("/outer?token=1");
    expect(token).toStartWith("sless_fn_");
    expect(JSON.stringify((await tenant.api("GET /functions/outer")).body)).not.toContain(token);
    await eventually(async () =>
      expect((await tenant.api("GET /functions/inner/invocations")).body.items).toMatchObject([
        { trigger_name: "function outer" },
      ]),
    );

    expect(await change(tenant, "PATCH /functions/outer", { can_invoke: [] })).toMatchObject({ version: 1 });
    await eventually(async () => expect(await tenant.text("/outer?call=inner")).toStartWith("403 "));
  }, 600_000);
}
