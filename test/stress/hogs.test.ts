// Every hog stops by itself, so a guard that is missing fails its test and does the machine no harm.
import { beforeAll, expect, test } from "bun:test";
import { once } from "node:events";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { MB } from "#support/bodies.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { isFull, report } from "./form.ts";
import { residentMb } from "./gauges.ts";
import { whileAnswering } from "./neighbour.ts";
import { ABSENT, deploy, type Subject, subjectsOf } from "./subject.ts";

describeWith(["bwrap"], "a neighbour keeps answering while one tenant's", () => {
  const server = sharedServer({ SLESS_HISTORY_MB: "1" });
  let neighbour: Subject;
  beforeAll(async () => {
    [neighbour] = await subjectsOf(await server.tenant());
    await deploy(neighbour, ABSENT, 1);
  });

  function hog(title: string, code: string, settings: object, check: (tenant: Tenant) => Promise<void>) {
    test(title, async () => {
      const tenant = await server.tenant();
      await tenant.deploy("hog", { "index.js": `module.exports = ${code}` }, settings);
      const memory = [residentMb(server.pid)];
      const sampler = setInterval(() => memory.push(residentMb(server.pid)), 50);
      const calls = await whileAnswering([neighbour], 1, () => check(tenant)).finally(() =>
        clearInterval(sampler),
      );
      report(title, { neighbourCalls: calls, serverMbBefore: memory[0], serverMbPeak: Math.max(...memory) });
      await tenant.api("DELETE /functions/hog");
    });
  }

  /** The owner is told the cause. */
  const failsWith = (cause: string) => async (tenant: Tenant) => {
    const response = await tenant.call("/hog", { headers: tenant.authorization });
    expect([response.status >= 500, await response.text()]).toEqual([true, expect.stringContaining(cause)]);
  };

  hog(
    "endless loop is cut off",
    "() => { for (const end = Date.now() + 20_000; Date.now() < end; ); return 'survived' }",
    { timeoutSec: 3 },
    failsWith("timed out after 3 s"),
  );

  hog(
    "memory hog is cut off",
    "() => Array.from({ length: 48 }, () => Array(1 << 20).fill(0.5)).length + ' survived'",
    { memoryMb: 128 },
    failsWith("ran out of memory"),
  );

  hog(
    "fork loop is cut off",
    `() => {
      require("child_process").execSync("for n in $(seq 300); do sleep 15 & done; wait");
      return "survived";
    }`,
    {},
    failsWith("processes"),
  );

  const mostMb = isFull ? 400 : 100;
  hog(
    "log flood is cut off",
    `async () => {
      const lines = ("x".repeat(1023) + "\\n").repeat(64);
      const end = Date.now() + 40_000;
      let n = 0;
      for (; n < ${mostMb * 16} && Date.now() < end; n++) {
        await new Promise((resolve) => process.stdout.write(lines, resolve));
        if (n % 4 === 0) await new Promise((resolve) => setTimeout(resolve, 5));
      }
      return String(n >> 4);
    }`,
    {},
    async (tenant) => {
      const floodMb = Number(await tenant.text("/hog"));
      expect(floodMb).toBeGreaterThan(0);
      expect((await tenant.api("GET /functions/hog/logs")).status).toBe(200);
      const storedMb = statSync(join(server.dataDirectory, "history.db")).size / MB;
      report("Log flood", { floodMb, storedMb: Math.round(storedMb) });
      expect(storedMb).toBeLessThan(32);
    },
  );

  hog(
    "huge response is cut off",
    `async ({ request, response }) => {
      if (!request.query.streamed) return { body: Buffer.alloc(32 << 20) };
      for (let n = 0; n < 200; n++) await new Promise((resolve) => response.write(Buffer.alloc(1 << 20), resolve));
      response.end();
    }`,
    {},
    async (tenant) => {
      await failsWith("SLESS_MAX_BODY_MB")(tenant);
      await expect(tenant.text("/hog?streamed=1")).rejects.toThrow();
    },
  );

  const size = 10 * MB;
  const timeoutSec = isFull ? 15 : 4;
  hog(
    "slow readers are cut off",
    `() => ({ body: Buffer.alloc(${size}) })`,
    { timeoutSec },
    async (tenant) => {
      const readers = await Promise.all(Array.from({ length: isFull ? 20 : 2 }, () => stalledReader(tenant)));
      // The function's timeout has passed for all of them by the end of this.
      await Bun.sleep((timeoutSec + 1) * 1000);
      await eventually(async () => expect((await (await tenant.call("/hog")).bytes()).length).toBe(size));
      for (const received of await Promise.all(readers.map((readRest) => readRest())))
        expect(received).toBeLessThan(size);
    },
  );
});

/** Reads the beginning of an answer, and no more until asked how many bytes came in all. */
async function stalledReader({ server, namespace }: Tenant) {
  const { hostname, port } = new URL(server.url);
  const socket = connect(Number(port), hostname).on("error", () => {});
  const closed = new Promise((resolve) => socket.once("close", resolve));
  socket.setTimeout(60_000, () => socket.destroy());
  socket.write(`GET /fn/${namespace}/hog HTTP/1.1\r\nhost: ${hostname}\r\nconnection: close\r\n\r\n`);
  const [beginning] = await once(socket, "data");
  socket.pause();
  expect(String(beginning)).toStartWith("HTTP/1.1 200");
  return async () => {
    socket.resume();
    await closed;
    return socket.bytesRead;
  };
}
