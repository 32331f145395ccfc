// What is reported besides messages and async calls, which the suites of both brokers cover.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { keepCalling } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { accepted, refusal, Site, stands } from "./site.ts";

const site = new Site();
const THROWS = { "index.js": 'module.exports = async () => { throw new Error("no such table"); };' };

async function withAlerts() {
  const tenant = await site.tenant();
  const seen = await site.serve(tenant, "alert", { private: true });
  const isTold = (report: object) => eventually(() => expect(seen[0]?.json).toMatchObject(report));
  return { tenant, seen, isTold };
}

test.concurrent("a scheduled call that fails", async () => {
  const { tenant, isTold } = await withAlerts();
  await tenant.deploy("nightly", THROWS, { schedule: "@every 1s", onFailure: "alert" });
  await isTold({ kind: "schedule", function: "nightly", version: 1, request_id: expect.any(String) });
  await tenant.api("DELETE /functions/nightly");
});

test.concurrent("a job that fails, with no secret in its cause", async () => {
  const { tenant, isTold } = await withAlerts();
  const code = {
    "index.js": 'module.exports = async () => ({ status: 500, body: "bad " + process.env.KEY });',
  };
  await tenant.deploy("migrate", code, { onFailure: "alert", secretEnv: { KEY: "hunter2-hunter2" } });
  const job = { name: "once", function_ref: "migrate", run_id: 1, event_json: '{"to":3}' };
  expect((await (await V1.of(tenant)).send("POST /jobs", job)).status).toBe(201);
  const cause = expect.stringMatching(/^(?!.*hunter2).*answered 500: bad/);
  await isTold({ kind: "job", function: "migrate", job: "once", run_id: 1, body: '{"to":3}', cause });
});

test.concurrent("a job with code of its own", async () => {
  const { tenant, isTold } = await withAlerts();
  const job = { name: "seed", runtime: "nodejs", run_id: 1, on_failure: "alert" };
  expect((await (await V1.of(tenant)).send("POST /jobs", job, handling("event.no.such"))).status).toBe(201);
  await isTold({ kind: "job", function: "seed", job: "seed", cause: expect.stringContaining("such") });
});

test.concurrent("a rollout that fails, and not one that its owner cancels", async () => {
  const { tenant, seen, isTold } = await withAlerts();
  const answering = (word: string) => ({ "index.js": `module.exports = async () => "${word}";` });
  const settings = { onFailure: "alert", rollout: { steps: [50], interval: "1h" } };
  await tenant.deploy("api", answering("one"), settings);
  await tenant.api("PUT /functions/api/code", { files: answering("two") });
  await tenant.api("PUT /functions/api/code", {
    files: THROWS,
    settings: { rollout: { steps: [50], interval: "1s", min_calls: 1 } },
  });
  const stop = keepCalling(() => tenant.call("/api"));
  await isTold({
    kind: "rollout",
    function: "api",
    version: 3,
    cause: expect.stringContaining("no such table"),
  });
  await stop();
  expect(seen).toHaveLength(1);
});

test.concurrent("a report that has nowhere to go is in the log of the call that failed", async () => {
  const tenant = await site.tenant();
  await tenant.deploy("f", THROWS, { async: true, maxRetries: 0, onFailure: "misspelt" });
  const id = await accepted(tenant, "/f");
  await stands(tenant, id, { state: "failed" });
  await eventually(async () =>
    expect(JSON.stringify(await tenant.api(`GET /functions/f/logs?request_id=${id}`))).toContain(
      "on_failure could not call misspelt. There is no function of that name.",
    ),
  );
});

test.concurrent("it must name another function, within the reach of whoever sets it", async () => {
  const { tenant } = await withAlerts();
  await tenant.deploy("f", THROWS);
  const set = (caller, on_failure) => caller.api("PATCH /functions/f", { on_failure });
  expect(await set(tenant, "f")).toMatchObject(refusal(422, "another function"));
  expect((await set(tenant, "https://example.com")).body.error).toContain("name of a function");
  const limited = await tenant.withKey({ scopes: ["deploy"], functions: ["f"] });
  expect((await set(limited, "alert")).status).toBe(403);
  await set(tenant, "alert");
  expect((await set(limited, "alert")).body).toMatchObject({ on_failure: "alert" });
});
