import { expect, test } from "bun:test";
import { describeWith } from "#test/tools.ts";

const SERVER = `
  import { MountSet, SYSTEM_PATH } from "#support/mount-set.ts";
  import { openSandbox } from "#backends/local/sandbox/bubblewrap.ts";
  import { noSandbox } from "#backends/local/sandbox/plain.ts";
  const run = (sandbox, script) =>
    sandbox.spawn({
      command: ["sh", "-c", script],
      mounts: new MountSet(true),
      cwd: "/",
      env: { PATH: SYSTEM_PATH },
      onLine: (_, line) => console.log(line.trim()),
    }).exited;
  const sandbox = await openSandbox([]);
  console.log(sandbox.status.reason ?? "sandboxed");
  await run(sandbox, "df --output=size -BM /tmp | tail -n 1");
  await run(noSandbox(""), "grep CapEff /proc/self/status");`;

describeWith(["bwrap", "unshare"], "a server that has ambient capabilities, as for port 80", () => {
  test("has the whole sandbox, and passes none on even without one", async () => {
    const asUser = ["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps"];
    const said = await Bun.$`${asUser} ${process.execPath} -e ${SERVER}`.cwd(import.meta.dir).text();
    expect(said).toBe("sandboxed\n64M\nCapEff:\t0000000000000000\n");
  });
});
