// A call's lines and its exception, in each language, through `sless up`.

import { beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { callOf, linesOf } from "./history.ts";
import { BOOM, FORGED, PATIENCE_MS, talkers } from "./talkers.ts";

const server = sharedServer();

for (const [language, tools, code] of talkers) {
  describeWith(tools, `a function in ${language}`, () => {
    let tenant: Tenant;
    beforeAll(async () => {
      tenant = await server.tenant();
      const { status, body } = await tenant.api("POST /functions", { name: "f", language, code });
      expect(status, body.error).toBe(201);
      expect(await tenant.settled("f", PATIENCE_MS)).toMatchObject({ status: "ready", buildError: null });
    }, PATIENCE_MS);

    test("eight calls at once each have their own lines by the time they are answered", async () => {
      const words = [..."abcdefgh"];
      const check = async (say: string) => {
        const lines = await linesOf(tenant, "f", await tenant.call("/f", { headers: { "x-say": say } }));
        expect(lines.toSorted((a, b) => b.stream.localeCompare(a.stream))).toMatchObject([
          { stream: "stdout", line: `said ${say}`, version: 1 },
          { stream: "stdout", line: `open ${say}`, version: 1 },
          { stream: "stderr", line: `one ${say}`, version: 1 },
          { stream: "stderr", line: `two ${say}`, version: 1 },
        ]);
      };
      await Promise.all(words.map(check));

      const others = await linesOf(tenant, "f", null);
      expect(new Set(others.map(({ line, version }) => `${line} ${version}`))).toEqual(
        new Set(["loading 1"]),
      );
    });

    test("a line is cut at 16,384 characters, and one that looks like a mark stays text", async () => {
      for (const [length, kept] of [
        [10_000, "é".repeat(10_000)],
        [40_000, `${"é".repeat(16_384)}…`],
      ]) {
        const response = await tenant.call("/f", { headers: { "x-long": String(length) } });
        expect((await linesOf(tenant, "f", response)).map(({ line }) => line)).toEqual([kept, FORGED]);
      }
    });

    test("what a handler throws is in the history and in its lines, and no caller is told", async () => {
      for (const caller of [{}, tenant.authorization]) {
        const response = await tenant.call("/f", { headers: { "x-throw": "1", ...caller } });
        expect([response.status, await response.text()]).toEqual([500, "Internal Server Error"]);
        expect(JSON.stringify(response.headers)).not.toMatch(/Boom|x-sless/);
        expect((await callOf(tenant, "f", response)).error).toEndWith(BOOM);
        expect(JSON.stringify(await linesOf(tenant, "f", response))).toContain(BOOM);
      }
      expect(new Set((await linesOf(tenant, "f", null)).map(({ line }) => line))).toEqual(
        new Set(["loading"]),
      );
    });

    test("the line that a call had begun is in the log if the call times out", async () => {
      await tenant.api("PATCH /functions/f", { timeout_sec: 2 });
      const response = await tenant.call("/f", { headers: { "x-hang": "1" } });
      await eventually(async () =>
        expect(await linesOf(tenant, "f", response)).toMatchObject([{ line: "hanging" }]),
      );
    });
  });
}
