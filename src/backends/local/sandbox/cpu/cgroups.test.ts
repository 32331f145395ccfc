import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { handler, processesNaming, startBench } from "#backends/local/engine.suite.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { MOST_TASKS_OF_A_TENANT } from "./cgroups.ts";
import { ownCgroupsIn, writableHierarchies } from "./hierarchy.ts";

const hierarchies = await writableHierarchies();
const having = (controller: string) =>
  hierarchies.find(({ controllers }) => controllers.some((it) => it === controller));
const hasCgroups = having("cpu") !== undefined || process.env.CI === "true";
if (!hasCgroups) console.warn("Skipping the tests of cgroups: run them as root, or in a delegated cgroup.");

const groupsOf = (pid: number) =>
  hierarchies.flatMap(({ own }) =>
    readdirSync(own).filter((name) => new RegExp(`^sless-\\d+-${pid}-`).test(name)),
  );

/** The folders of the tenants' cgroups that the processes with this text are in. */
function foldersOf(text: string, controller = "cpu") {
  const { own = "", version } = having(controller) ?? {};
  const line = new RegExp(`^\\d+:${version === 1 ? `(?:\\w+,)*${controller}(?:,\\w+)*` : ""}:.*/(.*)$`, "m");
  return processesNaming(text).map((pid) =>
    join(own, line.exec(readFileSync(`/proc/${pid}/cgroup`, "utf8"))?.[1] ?? ""),
  );
}

describeWith(["bwrap"], "with cgroups", () => {
  test.if(hasCgroups)(
    "a tenant's functions and builds share one, which another tenant is not in",
    async () => {
      const marker = `600.${process.pid}`;
      const sleeper = `require("child_process").spawn("sleep", ["${marker}"]); ${handler("return { status: 200 };")}`;
      const before = groupsOf(process.pid);
      await using bench = await startBench();
      const other = await bench.tenantOf("other");
      await bench.package("build", {
        buildcmd: "sh a",
        source: await bench.archive({ a: `sleep ${marker}` }),
      });
      for (const [tenant, name] of [
        [bench, "a"],
        [bench, "b"],
        [other, "a"],
      ] as const) {
        await tenant.deploy(name, sleeper);
        await tenant.text(name);
      }
      await eventually(() => {
        const folders = foldersOf(marker);
        expect(folders.map((folder) => /-(\w+)-\d+$/.exec(folder)?.[1]).sort()).toEqual([
          "acme",
          "acme",
          "acme",
          "other",
        ]);
        expect(new Set(folders).size).toBe(2);
        for (const folder of foldersOf(marker, "pids"))
          expect(Number(readFileSync(join(folder, "pids.max"), "utf8"))).toBe(MOST_TASKS_OF_A_TENANT);
      });
      await bench.stop();
      expect(groupsOf(process.pid).filter((name) => !before.includes(name))).toEqual([]);
    },
  );

  test.if(hasCgroups)(
    "those of a killed server are removed by the next, and a running one's are not",
    async () => {
      const script = `const { Cgroups } = await import(${JSON.stringify(join(import.meta.dir, "cgroups.ts"))});
      await Cgroups.open(console); console.log("open"); await Bun.stdin.text();`;
      await using server = Bun.spawn([process.execPath, "-e", script], { stdin: "pipe" });
      await server.stdout.getReader().read();
      await (await startBench()).stop();
      expect(groupsOf(server.pid)).toHaveLength(hierarchies.length);
      server.kill("SIGKILL");
      await server.exited;
      await (await startBench()).stop();
      expect(groupsOf(server.pid)).toEqual([]);
    },
  );
});

test.each([
  [
    "0::/system.slice/sless.service",
    "/ /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw",
    ["/sys/fs/cgroup/system.slice/sless.service"],
  ],
  [
    "3:cpu,cpuacct:/docker/a/b",
    "/docker/a /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct",
    ["/sys/fs/cgroup/cpu/b"],
  ],
  ["3:cpu:/docker/b", "/docker/a /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu", []],
  ["3:cpu:/", "/ /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset", []],
  ["0::/", "/../.. /sys/fs/cgroup rw - cgroup2 cgroup2 rw", []],
])("the server's own cgroup %s is looked for in the mount %s", (membership, mount, expected) => {
  expect(ownCgroupsIn(membership, `30 20 0:26 ${mount}`).map(({ own }) => own)).toEqual(expected);
});
