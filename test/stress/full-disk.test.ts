import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { report } from "./form.ts";
import { whileAnswering } from "./neighbour.ts";
import { onSmallDisk } from "./small-disk.ts";
import { ABSENT, deploy, subjectsOf } from "./subject.ts";

describeWith(["bwrap", "unshare"], "a full disk", () => {
  test("refuses changes by name, stops no deployed function, and needs only room to recover", async () => {
    await using disk = await onSmallDisk();
    const server = await disk.start();
    const subjects = await subjectsOf(await server.tenant());
    const { tenant } = subjects[0];
    // These have no process yet when the disk fills.
    const idle = await subjectsOf(await server.tenant());
    await Promise.all(subjects.map((subject) => deploy(subject, ABSENT, 1)));
    await Promise.all(idle.map((subject) => deploy(subject, ABSENT, 1, true)));

    const calls = await whileAnswering(subjects, 1, async () => {
      disk.fill();
      // More calls at once than a function has processes, or the pool has spares.
      const burst = [...idle, ...idle, ...idle, ...idle].map((subject) => subject.answering());
      expect(new Set(await Promise.all(burst))).toEqual(new Set([1]));

      for (const subject of subjects) {
        for (const isLarge of [false, true]) {
          expect(await subject.update(2, isLarge)).toMatchObject({
            status: 503,
            body: { code: "unavailable", error: expect.stringMatching(/disk is full/) },
          });
        }
      }
      // Reading it writes the calls so far, which need not have been tried in so short a time.
      await eventually(async () => expect((await tenant.api("GET /usage")).status).toBe(503));
    });

    disk.makeRoom();
    await eventually(async () => expect((await tenant.api("GET /usage")).body.calls).toBe(calls));
    for (const subject of subjects) {
      await deploy(subject, 1, 3, true);
      expect(await subject.answering()).toBe(3);
    }
    // The line that met the end of the disk may be cut short, but must not take the next one with it.
    const log = readFileSync(join(server.dataDirectory, "log"), "utf8");
    expect(log).toMatch(/^\{"level":"info","time":"[^"]+","msg":"History is being written again"\}$/m);
    expect(log).not.toMatch(/.\{"level":/);
    report("Full disk", { calls });
  });
});
