// What is refused, and what a refusal leaves. The commands are tested with real servers in test/service.
import { Database } from "bun:sqlite";
import { beforeAll, describe, expect, spyOn, test } from "bun:test";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { extract, type Header, pack } from "tar-stream";
import { DataDirectory } from "#app/data-directory.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { scratchDirectory, writeTree } from "#test/files.ts";
import { backUp } from "./backup.ts";
import { restore } from "./restore.ts";

const options = { signal: new AbortController().signal, warn: (message) => expect.unreachable(message) };
const UPLOAD = `uploads/fission-a/functions/${"long-".repeat(12)}name/${"0".repeat(64)}.zip`;

const newPath = (name = "data") => join(scratchDirectory(), name);

function installation() {
  const directory = new DataDirectory(newPath());
  directory.claim();
  new SqliteStore(directory.file("objects.db")).close();
  directory.release();
  writeTree(directory.path, { "archives/fission-a/one": randomBytes(3000), [UPLOAD]: randomBytes(10) });
  return directory;
}

async function backupOf(directory: DataDirectory) {
  const file = newPath("backup.tar.gz");
  await backUp(directory, file, options);
  return file;
}

/** Every file but the lock, with a hash of what is in it. */
function filesIn(path: string) {
  const names = [...new Bun.Glob("**").scanSync({ cwd: path, dot: true })].filter((name) => name !== "lock");
  return Object.fromEntries(names.map((name) => [name, Bun.hash(readFileSync(join(path, name)))]));
}

function fileWith(content: string | Uint8Array) {
  return join(scratchDirectory({ file: content }), "file");
}

type Entry = [Partial<Header>, string | Buffer];

async function repacked(file: string, change: (entries: Entry[]) => Entry[]) {
  const [reader, writer, entries] = [extract(), pack(), []];
  reader.end(Bun.gunzipSync(readFileSync(file)));
  for await (const entry of reader) entries.push([entry.header, Buffer.concat(await Array.fromAsync(entry))]);
  for (const [header, content] of change(entries)) writer.entry(header, content);
  writer.finalize();
  return fileWith(Bun.gzipSync(Buffer.concat(await Array.fromAsync(writer))));
}

let good: string;
let expected: object;
beforeAll(async () => {
  good = await backupOf(installation());
  const directory = new DataDirectory(newPath());
  await restore(directory, good, options);
  expected = filesIn(directory.path);
});

describe("a backup", () => {
  test("is private, and tar and sha256sum can check it", async () => {
    expect(statSync(good).mode & 0o777).toBe(0o600);
    expect(readdirSync(join(good, ".."))).toEqual(["backup.tar.gz"]);
    const checked = await Bun.$`tar -xzf ${good} && sha256sum -c SHA256SUMS`.cwd(scratchDirectory()).text();
    expect(checked).toContain(`${UPLOAD}: OK`);
    expect(Object.keys(expected).sort()).toEqual(
      ["archives/fission-a/one", "installation.json", "objects.db", "signing-key", UPLOAD].sort(),
    );
  });

  test("replaces an earlier backup, and nothing else", async () => {
    const [directory, earlier] = [installation(), fileWith(readFileSync(good))];
    await backUp(directory, earlier, options);
    expect(readFileSync(earlier)).not.toEqual(readFileSync(good));

    const notes = fileWith("my notes");
    for (const [file, cause] of [
      [notes, "exists, and is not a backup"],
      [scratchDirectory(), "is a folder"],
      [join(newPath(), "backup"), "There is no folder"],
      [directory.file("backup"), "inside the data directory"],
    ])
      await expect(backUp(directory, file, options)).rejects.toThrow(cause);
    expect(readFileSync(notes, "utf8")).toBe("my notes");
  });

  test.each([
    ["holds no installation", ({ path }) => fs.rmSync(path, { recursive: true })],
    ["objects.db is missing", (directory) => fs.rmSync(directory.file("objects.db"))],
    ["Upgrade sless", (directory) => writeFileSync(directory.file("installation.json"), '{"format": 99}')],
    ["history.db", (directory) => writeFileSync(directory.file("history.db"), "no database".repeat(100))],
    ["is a link", (directory) => symlinkSync("one", directory.file("archives/fission-a/two"))],
    [
      "objects.db is damaged",
      (directory) => {
        const path = directory.file("objects.db");
        writeFileSync(path, readFileSync(path).fill(7, 4096, 8192));
      },
    ],
  ])("that fails with %j leaves the earlier one", async (cause, spoil) => {
    const [directory, earlier] = [installation(), fileWith(readFileSync(good))];
    const before = filesIn(join(earlier, ".."));
    spoil(directory);
    await expect(backUp(directory, earlier, options)).rejects.toThrow(cause);
    expect(filesIn(join(earlier, ".."))).toEqual(before);
  });
});

describe("a restore", () => {
  async function expectRefused(file: string, cause: string | RegExp) {
    const parent = scratchDirectory();
    await expect(restore(new DataDirectory(join(parent, "data")), file, options)).rejects.toThrow(cause);
    expect(readdirSync(parent)).toEqual([]);
  }

  test("refuses a file that is cut short or has a wrong byte, wherever that is", async () => {
    const bytes = readFileSync(good);
    const place = fc.integer({ min: 0, max: bytes.length - 1 });
    const refused = async (at: number) => {
      await expectRefused(fileWith(bytes.subarray(0, at)), /damaged/);
      // Some bytes of a gzip file can change without changing what is in it.
      const directory = new DataDirectory(newPath());
      await restore(directory, fileWith(bytes.with(at, bytes[at] ^ 0xff)), options).then(
        () => expect(filesIn(directory.path)).toEqual(expected),
        (error) => expect(error.message).toMatch(/damaged|Upgrade/),
      );
    };
    const examples = [[bytes.length - 1], [bytes.length - 8]];
    await fc.assert(fc.asyncProperty(place, refused), { seed: 1, numRuns: 20, examples });
  });

  test("refuses what is no backup", async () => {
    const otherTar = await repacked(good, (entries) => entries.slice(1));
    for (const file of [fileWith(""), fileWith("text"), fileWith(Bun.gzipSync("text".repeat(999))), otherTar])
      await expectRefused(file, "not a file that `sless backup` wrote");
    await expectRefused(newPath(), "no such file");
  });

  test.each([
    [{ name: "../escaped" }],
    [{ name: "archives/../../../escaped" }],
    [{ name: "/archives/escaped" }],
    [{ name: "providers/terraform-provider-sless" }],
    [{ name: "archives/link", type: "symlink", linkname: "../../.." }],
    [{ name: "archives/link", type: "link", linkname: "signing-key" }],
    [{ name: "signing-key" }],
  ])("refuses the added entry %j", async (header) => {
    const file = await repacked(good, (entries) => entries.toSpliced(-1, 0, [header, ""]));
    await expectRefused(file, "did not put there");
  });

  test("refuses a sound tar file in which a file is changed or missing", async () => {
    await expectRefused(await repacked(good, (all) => all.with(1, [all[1][0], "other"])), "checksums");
    await expectRefused(await repacked(good, (all) => all.toSpliced(1, 1)), "checksums");
    await expectRefused(await repacked(good, (all) => all.slice(0, -1)), "has no SHA256SUMS");
  });

  test("refuses a newer format of the backup, or of a database", async () => {
    await expectRefused(await repacked(good, (all) => all.with(0, [all[0][0], '{"format": 2}'])), "Upgrade");
    const directory = installation();
    using objects = new Database(directory.file("objects.db"));
    objects.run("PRAGMA user_version = 99");
    await expectRefused(await backupOf(directory), /objects.db has format 99.*Upgrade/);
  });

  test("refuses a directory with folders that a server would take over", async () => {
    const path = scratchDirectory({ "run/notes": "mine" });
    const restoring = restore(new DataDirectory(path), good, { ...options, replace: true });
    await expect(restoring).rejects.toThrow('is not an installation, yet has "run"');
    expect(readdirSync(path)).toEqual(["run"]);
  });

  test("changes an installation only when told to, only for a sound backup, and keeps it", async () => {
    const directory = installation();
    writeTree(directory.path, { "history.db-wal": "the earlier log" });
    const before = filesIn(directory.path);
    await expect(restore(directory, good, options)).rejects.toThrow("--replace");
    const cut = fileWith(readFileSync(good).subarray(0, -1));
    await expect(restore(directory, cut, { ...options, replace: true })).rejects.toThrow("cut short");
    expect(filesIn(directory.path)).toEqual(before);

    const { replaced } = await restore(directory, good, { ...options, replace: true });
    expect(filesIn(replaced)).toEqual(before);
    fs.rmSync(replaced, { recursive: true });
    expect(filesIn(directory.path)).toEqual(expected);
  });

  test("that stops at any rename leaves the earlier installation or none, and the next one loses nothing", async () => {
    const rename = fs.renameSync;
    for (let allowed = 0; ; allowed++) {
      const directory = installation();
      const before = filesIn(directory.path);
      let left = allowed;
      const fault = spyOn(fs, "renameSync").mockImplementation((from, to) => {
        if (left-- <= 0) throw new Error("injected");
        rename(from, to);
      });
      const first = await restore(directory, good, { ...options, replace: true }).catch(() => undefined);
      fault.mockRestore();
      if (first) return expect(allowed).toBeGreaterThan(10);

      if (allowed === 0) expect(filesIn(directory.path)).toMatchObject(before);
      else expect(() => directory.claim()).toThrow("run `sless restore` again");
      const { replaced } = await restore(directory, good, { ...options, replace: allowed === 0 });
      expect(filesIn(replaced)).toEqual(before);
      expect(filesIn(directory.path)).toMatchObject(expected);
    }
  });
});
