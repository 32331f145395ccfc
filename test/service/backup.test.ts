import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { backUp } from "#app/backup/backup.ts";
import { DATABASES, FILES, FOLDERS } from "#app/backup/contents.ts";
import { DataDirectory } from "#app/data-directory.ts";
import { backupOf, movedTo, serverFrom } from "#test/backups.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { runSless, Server, spawnSless, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { V1 } from "#test/v1.ts";
import { releasedServer } from "../released/release.ts";

/** The ballast puts the code in `archives/`. */
const codeOf = (answer: string) => ({
  "index.js": `module.exports = () => (console.log("said ${answer}"), "${answer}")`,
  "ballast.txt": randomBytes(300_000).toString("base64"),
});

/** Leaves two versions, and a call of the second that the server has not yet written. */
async function useOnce(tenant: Tenant) {
  await tenant.api("POST /functions", { name: "f", language: "nodejs", files: codeOf("one") });
  await tenant.api("PUT /functions/f/code", { files: codeOf("two") });
  expect(await tenant.text("/f")).toBe("two");
}

async function expectUsedOnce(tenant: Tenant) {
  expect((await tenant.api("GET /usage")).body.calls).toBe(1);
  expect(JSON.stringify((await tenant.api("GET /functions/f/logs")).body)).toContain("said two");
  expect(await tenant.text("/f")).toBe("two");
  expect((await tenant.api("POST /functions/f/rollback")).status).toBe(200);
  expect(await tenant.text("/f")).toBe("one");
}

const sless = (command: string, file: string, directory: string, ...flags: string[]) =>
  runSless([command, file, "--data-dir", directory, ...flags]);

// The tests run in order on one installation.
describe("an installation", () => {
  const server = new Server();
  let tenant: Tenant;
  let key: Tenant;
  let file: string;

  beforeAll(async () => {
    tenant = await (await server.start()).tenant();
    key = await tenant.withKey({ scopes: ["read"] });
    await (await V1.of(tenant)).send("POST /queues/orders/messages", { order: 1 });
    await useOnce(tenant);
    file = await backupOf(server.dataDirectory);
  });
  afterAll(() => server.stop());

  test("holds nothing that a backup has not been told to take or to leave", () => {
    const left = ["env", "terraformrc", "providers", "server.json", "lock", "run", "examples"];
    const known = [...FILES, ...Object.keys(DATABASES), ...FOLDERS, ...left];
    const names = readdirSync(server.dataDirectory).map((name) => name.replace(/-(wal|shm|journal)$/, ""));
    expect(names.filter((name) => !known.includes(name))).toEqual([]);
  });

  test("that is running cannot be restored over", async () => {
    expect(await sless("restore", file, server.dataDirectory, "--replace")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`is using ${server.dataDirectory} (process ${server.pid}`),
    });
    expect((await tenant.api("GET /functions/f")).status).toBe(200);
  });

  test("is whole after kill -9, through a pipe to another directory", async () => {
    await server.stop("SIGKILL");
    const directory = join(scratchDirectory(), "restored");
    const backup = spawnSless(["backup", "-", "--data-dir", server.dataDirectory]);
    const restore = spawnSless(["restore", "-", "--data-dir", directory], {}, [], backup.stdout);
    const ends = [backup, restore].flatMap((child) => [child.exited, child.stderr.text()]);
    expect(await Promise.all(ends)).toEqual([0, "", 0, ""]);

    await using restored = await new Server({}, directory).start();
    await expectUsedOnce(movedTo(restored, tenant));
    expect((await movedTo(restored, key).api("GET /functions/f")).status).toBe(200);
    const v1 = await V1.of(movedTo(restored, tenant));
    expect((await v1.send("GET /queues/orders")).body).toMatchObject({ waiting: 1 });
  });

  test("whose restore was stopped is not there, and one whose restore was killed does not start", async () => {
    const directory = join(scratchDirectory(), "restored");
    const stopHalfWay = async (signal: NodeJS.Signals) => {
      const restore = spawnSless(["restore", "-", "--data-dir", directory], {}, [], "pipe");
      // A write that is still under way when the process ends would fail with EPIPE.
      await restore.stdin.write(readFileSync(file).subarray(0, -1000));
      await eventually(() => expect(existsSync(join(directory, "restoring/archives"))).toBe(true));
      restore.kill(signal);
      await restore.exited;
      return restore.stderr.text();
    };
    expect(await stopHalfWay("SIGINT")).toContain("It was interrupted.");
    expect(existsSync(directory)).toBe(false);

    await stopHalfWay("SIGKILL");
    await expect(new Server({}, directory).start()).rejects.toThrow("run `sless restore` again");
    expect(await sless("restore", file, directory)).toMatchObject({ status: 0, stderr: "" });
    expect(readdirSync(directory)).not.toContain("restoring");
  });

  describeWith(["unshare"], "and a full disk", () => {
    test.each([
      ["backup", "as it copies the databases", 0.05],
      ["backup", "as it writes its file", 1],
      ["restore", "as it unpacks", 0.5],
    ])("a %s that fills it %s says so, and leaves nothing", async (command, _, shareOfBackup) => {
      const size = Math.ceil(statSync(file).size * shareOfBackup);
      const disk = scratchDirectory();
      const script = `mount -t tmpfs -o size=${size} tmpfs "$0" && { "$@"; echo "$?"; ls -A "$0"; }`;
      const [from, directory] =
        command === "backup" ? [join(disk, "backup"), server.dataDirectory] : [file, join(disk, "data")];
      const launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk];
      const child = spawnSless([command, from, "--data-dir", directory], {}, launcher);
      expect(await child.stderr.text()).toMatch(/^sless: .* The disk of .* is full\.\n$/);
      expect(await child.stdout.text()).toBe("1\n");
    });
  });

  // Only root can make another user's files. Anyone else runs all the tests above as an ordinary user.
  test.if(process.getuid() === 0)(
    "of an ordinary user stays theirs, whoever backs it up or restores it",
    async () => {
      const NOBODY = 65_534;
      const home = mkdtempSync(join(tmpdir(), "sless-test-home-"));
      using _ = { [Symbol.dispose]: () => rmSync(home, { recursive: true }) };
      chownSync(home, NOBODY, NOBODY);
      const others = () =>
        readdirSync(home, { recursive: true }).filter((path) => statSync(join(home, path)).uid !== NOBODY);
      const directory = join(home, "share", "sless");

      expect(await sless("restore", file, directory)).toMatchObject({ status: 0, stderr: "" });
      await backupOf(directory);
      expect(await sless("restore", file, directory, "--replace")).toMatchObject({ status: 0, stderr: "" });
      expect(others()).toEqual([]);
    },
  );
});

test("both commands say what the server keeps elsewhere, though they lack its settings", async () => {
  const elsewhere = scratchDirectory();
  const settings = { SLESS_DATABASE_URL: join(elsewhere, "history.db"), SLESS_UPLOAD_DIR: elsewhere };
  await using server = await new Server(settings).start();
  const file = join(scratchDirectory(), "backup");
  const stderr = expect.stringMatching(
    /Not in the backup: calls, logs.*SLESS_DATABASE_URL.*\n.*SLESS_UPLOAD_DIR/,
  );
  expect(await sless("backup", file, server.dataDirectory)).toMatchObject({ status: 0, stderr });
  expect(await sless("restore", file, scratchDirectory())).toMatchObject({ status: 0, stderr });
});

describeWith(["git"], "an installation of release 0.1.20", () => {
  test("is backed up while it runs, and restored for this release", async () => {
    await using released = await new Server(await releasedServer()).start();
    const tenant = await released.tenant();
    const file = join(scratchDirectory(), "backup");
    await useOnce(tenant);
    // By the time that a command had started, the server would have written the call of its own accord.
    const options = { signal: new AbortController().signal, warn: expect.unreachable };
    await backUp(new DataDirectory(released.dataDirectory), file, options);
    await using restored = await serverFrom(file);
    await expectUsedOnce(movedTo(restored, tenant));
  });
});
