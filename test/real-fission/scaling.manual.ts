// Scaling and the wait queue on a cluster with Fission. docs/compatibility.md has the settings.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedService } from "./service.ts";

const service = sharedService();

/** It answers with its pod, and with how many calls that had under way and has had in all. */
const COUNTER = `let running = 0, all = 0;
module.exports = async ({ request }) => {
  const body = { pod: require("os").hostname(), running: ++running, all: ++all };
  await new Promise((resolve) => setTimeout(resolve, Number(request.query.ms ?? 0)));
  running--;
  return { status: 200, body };
};`;

test("calls add pods up to max_scale, each takes max_concurrency, and the rest wait or are dropped", async () => {
  const tenant = await service.signUp();
  // Each of the two servers lets half of the calls through.
  const servers = await service.serverUrls();
  const call = async (path: string, signal?: AbortSignal, server = servers[0]) =>
    (await fetch(`${server}/fn/${tenant.namespace}${path}`, { signal })).json();
  await tenant.deploy("many", { "index.js": COUNTER }, { maxScale: 4, maxConcurrency: 1 });
  await eventually(async () => expect(await call("/many")).toHaveProperty("pod"));
  const answers = await Promise.all(
    Array.from({ length: 30 }, (_, index) => call("/many?ms=2000", undefined, servers[index % 2])),
  );
  expect(new Set(answers.map(({ running }) => running))).toEqual(new Set([1]));
  expect(new Set(answers.map(({ pod }) => pod)).size).toBe(4);
  const { items } = (await tenant.api("GET /functions/many/invocations")).body;
  expect(items).toContainEqual(expect.objectContaining({ status: 200, wait_reason: "full" }));

  await tenant.deploy("one", { "index.js": COUNTER }, { maxConcurrency: 1 });
  await eventually(async () => expect(await call("/one")).toHaveProperty("pod"));
  const first = call("/one?ms=5000");
  await Bun.sleep(1000);
  await Promise.allSettled(Array.from({ length: 10 }, () => call("/one?ms=1000", AbortSignal.timeout(500))));
  expect(await call("/one")).toMatchObject({ running: 1, all: (await first).all + 1 });
});

test("a pod is released after each call, also once its Function has been edited", async () => {
  const tenant = await service.signUp();
  const code = { "index.js": COUNTER };
  // Fission gives the first function's pod 1,000 calls at a time, and each of the second's one.
  for (const [name, settings, count] of [
    ["wide", {}, 1200],
    ["narrow", { maxScale: 2, maxConcurrency: 1 }, 20],
  ] as const)
    for (const ttlSec of [undefined, 3600]) {
      await tenant.deploy(name, code, { ...settings, ttlSec });
      await eventually(async () => expect((await tenant.call(`/${name}`)).status).toBe(200));
      for (let call = 0; call < count; call++) {
        const response = await tenant.call(`/${name}`);
        expect(response.status, `Call ${call} of ${name}: ${await response.text()}`).toBe(200);
      }
    }
});
