// What is stored through the console API and /v1, with requests that release 0.1.20 understands.
import { expect } from "bun:test";
import type { Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { counted, type Gate, handler, simple, variablesOf } from "./code.ts";

/** It does not come during a test, so it adds nothing to a history that is being compared. */
export const RARELY = "0 3 29 2 *";

export const RAW_BODY = "module.exports = ({ request }) => String(request.rawBody);";

async function succeed(tenant: Tenant, route: string, fields?: object) {
  const { status, body } = await tenant.api(route, fields);
  expect(status, `${route}: ${body.error}`).toBeLessThan(300);
}

function create(tenant: Tenant, name: string, fields: object) {
  return succeed(tenant, "POST /functions", { name, language: "nodejs", ...fields });
}

function settingsOf(version: string) {
  const [env, secret_env] = variablesOf(version);
  return { env, secret_env };
}

async function deployTwice(tenant: Tenant, name: string) {
  await create(tenant, name, { code: simple("one"), ...settingsOf("one") });
  await succeed(tenant, `PUT /functions/${name}/code`, { code: simple("two"), settings: settingsOf("two") });
}

export async function storeConsoleFunctions(tenant: Tenant, gate: Gate) {
  await Promise.all([
    deployTwice(tenant, "redeployed"),
    deployTwice(tenant, "rolled-back").then(() => succeed(tenant, "POST /functions/rolled-back/rollback")),
    create(tenant, "private", { code: simple("one"), ...settingsOf("one"), private: true, ttl: "7d" }),
    create(tenant, "built", {
      files: { "index.js": simple("one"), ...gate.manifest("build:built") },
      schedule: RARELY,
    }).then(() => tenant.settled("built")),
    create(tenant, "throws", { code: 'module.exports = () => { throw new Error("thrown"); };' }),
    create(tenant, "raw-body", { code: RAW_BODY }),
  ]);
}

/** To the release, the star is a character like any other. */
export function storeStarRoute(tenant: Tenant) {
  return create(tenant, "star", { code: simple("one"), route: "/star/*" });
}

/** Those that Terraform would not leave behind. */
export async function storeUnfinishedFunctions(v1: V1) {
  const [node, broken] = [{ runtime: "nodejs" }, { "handler.js": "broken (" }];
  const failAnUpdate = async () => {
    await v1.apply("/services/failed-update", node, { "handler.js": handler("one") });
    return v1.apply("/services/failed-update", {}, broken);
  };
  expect(
    await Promise.all([
      v1.send("POST /functions", { name: "no-code", ...node }),
      v1.apply("/functions/failed", node, broken),
      failAnUpdate(),
    ]),
  ).toMatchObject([{ body: { phase: "Pending" } }, { phase: "Failed" }, { phase: "Failed" }]);
}

/** What the gate hears from each of `storeSchedules`. */
export const SCHEDULES = ["time-trigger", "cron-trigger"];

/** These fire all the time, so they need a tenant whose history and usage are not compared. */
export async function storeSchedules(tenant: Tenant, gate: Gate) {
  const [v1, schedule] = [await V1.of(tenant), "@every 1s"];
  const files = {
    ...counted(gate, "time-trigger"),
    "index.js": 'module.exports = require("./arrive.js").handle;',
  };
  await Promise.all([
    create(tenant, "timed", { files, entrypoint: "index", schedule }),
    v1.apply("/functions/cron", { runtime: "nodejs" }, counted(gate, "cron-trigger")),
  ]);
  await v1.apply("/triggers/cron", { type: "cron", function_ref: "cron", schedule });
}
