import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { runSless } from "#test/server.ts";

test("a bare machine gets warnings with their remedies, passes, and is left as it was", async () => {
  const empty = scratchDirectory();
  const { status, stdout } = await runSless(["doctor", "--json", "--data-dir", join(empty, "data")], {
    PATH: empty,
    SLESS_CACHE_DIR: join(empty, "cache"),
  });
  const { target, findings } = JSON.parse(stdout);
  const of = (name) => findings.find(({ check }) => check === name);

  expect([status, target, of("data-directory").status]).toEqual([0, "machine", "ok"]);
  for (const name of ["sandbox", "prlimit", "nodejs", "python", "go", "php", "ruby", "perl"])
    expect(of(name)).toMatchObject({ status: "warning", remedy: expect.stringContaining("apt-get install") });
  expect(of("terraform").status).toBe("warning");
  expect(readdirSync(empty)).toEqual([]);
});

test("bad settings and a data directory of another format fail, and stop no other check", async () => {
  const directory = scratchDirectory({ "installation.json": '{"format": 99}' });
  const { status, stdout } = await runSless(["doctor", "--data-dir", directory], { PORT: "eighty" });

  expect(status).toBe(1);
  expect(stdout).toMatch(/^FAILURE +settings +PORT: must be a whole number/m);
  expect(stdout).toMatch(/^FAILURE +data-directory .*format 99/m);
  expect(stdout).toMatch(/^ok +nodejs/m);
  expect(stdout).toContain("Failures: 2.");
});

test("a kubeconfig that cannot be read is a failure", async () => {
  const { status, stdout } = await runSless(["doctor", "--kubeconfig", join(scratchDirectory(), "none")]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^FAILURE +kubernetes/m)]);
});
