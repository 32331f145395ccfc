// Code that failed to deploy stays until its owner replaces or discards it, whichever backend holds it.

import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import type { Installation } from "../controller/driver.suite.ts";
import { change } from "./versions.suite.ts";

export const saying = (word: string) => `module.exports = () => "${word}" + (process.env.A ?? "");`;

/** Code whose build fails without these build variables. */
export function needing(word: string, ...names: string[]) {
  const install = names
    .map((name) => `(test -n "$${name}" || (echo ${name} is missing; exit 1))`)
    .join(" && ");
  return { "index.js": saying(word), "package.json": JSON.stringify({ scripts: { install } }) };
}

/** Makes a change, and resolves to the function once that has ended, well or not. */
export async function settle(tenant: Tenant, route: string, body?: object) {
  const { status, body: answer } = await tenant.api(route, body);
  expect(status, answer.error).toBeLessThan(300);
  return tenant.settled(answer.name, 240_000);
}

export function failedCodeSuite(installation: Pick<Installation, "newTenant" | "leftovers">) {
  test("failed code outlasts every change but new code, and is deployed with the settings that it needs", async () => {
    const tenant = await installation.newTenant();
    await tenant.api("POST /auth");
    const before = await installation.leftovers(tenant);
    await change(tenant, "POST /functions", { name: "f", language: "nodejs", code: saying("old") });
    await settle(tenant, "PATCH /functions/f/code", { files: needing("new", "ONE", "TWO") });

    for (const [route, body] of [
      ["PATCH /functions/f", { env: { A: "!" } }],
      ["PATCH /functions/f", { route: "/moved", schedule: "@yearly" }],
      ["PUT /functions/f/traffic", { weights: { 1: 50, 2: 50 } }],
      ["POST /functions/f/rollback", { version: 1 }],
      ["POST /functions/f/rollback", { version: 2 }],
    ] as const)
      expect(await settle(tenant, route, body), route).toMatchObject({
        status: "failed",
        serving: true,
        code: saying("new"),
        buildError: expect.stringContaining("ONE is missing"),
        failed_deploy: { has_code: true, settings: [], door: "console" },
      });
    expect(await tenant.text("/moved")).toBe("old!");

    const retry = (build_env_vars: object) =>
      settle(tenant, "PATCH /functions/f/code", { files: {}, settings: { build_env_vars } });
    expect(await retry({ ONE: "hush" })).toMatchObject({
      buildError: expect.stringContaining("TWO is missing"),
      failed_deploy: { settings: [{ name: "build_env_vars.ONE", value: null, removed: false }] },
    });
    expect(await retry({ TWO: "hush" })).toMatchObject({ status: "ready", version: 3, failed_deploy: null });
    expect(await tenant.text("/moved")).toBe("new!");
    await tenant.api("DELETE /functions/f");
    // A pod takes a moment to end.
    await eventually(async () => expect(await installation.leftovers(tenant)).toEqual(before), 120_000);
  });
}
