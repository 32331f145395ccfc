// A call's lines, its exception and its later work, where logs are read from pods.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { callOf, linesOf } from "./history.ts";

const CODE = `console.log("loading");
module.exports = async ({ request: { query }, waitUntil }) => {
  if (query.fail) throw new Error("Boom");
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  waitUntil(pause(500).then(() => console.error("after " + query.say)));
  await pause(50);
  process.stdout.write("said " + query.say);
  return "ok";
};`;

export function logsSuite(signUp: () => Promise<Tenant>) {
  test("each call has its own lines, its exception and its later work in the history", async () => {
    const tenant = await signUp();
    await tenant.api("POST /functions", { name: "f", language: "nodejs", code: CODE });
    expect(await tenant.settled("f", 300_000)).toMatchObject({ status: "ready" });
    await eventually(async () => expect((await tenant.call("/f?say=first")).status).toBe(200));

    const check = async (say: string) => {
      const response = await tenant.call(`/f?say=${say}`);
      expect([...response.headers.keys()].filter((name) => name.startsWith("x-sless"))).toEqual([]);
      expect((await callOf(tenant, "f", response)).duration_ms).toBeGreaterThan(490);
      // The container runtime writes a line to its file a moment after the process has.
      await eventually(async () =>
        expect(await linesOf(tenant, "f", response)).toMatchObject([
          { stream: "stdout", line: `said ${say}`, version: 1 },
          { stream: "stderr", line: `after ${say}`, version: 1 },
        ]),
      );
    };
    await Promise.all([..."abcdefgh"].map(check));

    const failed = await tenant.call("/f?fail=1");
    expect([failed.status, await failed.text()]).toEqual([500, "Internal Server Error"]);
    expect(await callOf(tenant, "f", failed)).toMatchObject({ error: "Error: Boom" });
    const others = await linesOf(tenant, "f", null);
    expect(new Set(others.map(({ line, version }) => `${line} ${version}`))).toEqual(new Set(["loading 1"]));
  }, 600_000);
}
