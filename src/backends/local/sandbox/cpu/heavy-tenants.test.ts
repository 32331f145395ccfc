import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { HeavyTenants, heavyAbove } from "./heavy-tenants.ts";

test("a tenant gives way only to others, and at the latest when it has its equal share", () => {
  expect(heavyAbove(1, 2)).toBe(Number.POSITIVE_INFINITY);
  for (const cores of [1, 2, 64])
    for (const tenants of [2, 3, 100])
      expect(heavyAbove(tenants, cores)).toBeLessThan(Math.min(1, cores / tenants));
});

// Plain files stand for the counters, since on a busy machine no real process can be sure of half a core.
test("a tenant gives way while it is busy, and its neighbour does not", async () => {
  using tenants = new HeavyTenants();
  const [busy = "", quiet = ""] = ["busy", "quiet"].map((name) => {
    const folder = scratchDirectory({ "cpu.stat": "usage_usec 0\n", "cpu.idle": "0" });
    tenants.add(name, { version: 2, cpu: folder, usage: folder });
    return folder;
  });
  const idle = () => [busy, quiet].map((folder) => readFileSync(join(folder, "cpu.idle"), "utf8"));
  let used = 0;
  const working = setInterval(
    () => writeFileSync(join(busy, "cpu.stat"), `usage_usec ${++used}000000000\n`),
    10,
  );
  try {
    await eventually(() => expect(idle()).toEqual(["1", "0"]));
  } finally {
    clearInterval(working);
  }
  await eventually(() => expect(idle()).toEqual(["0", "0"]));
});
