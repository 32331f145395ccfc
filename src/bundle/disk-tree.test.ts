import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { scratchDirectory, type Tree } from "#test/files.ts";
import { expectRefusal, file, textsOf } from "./fixtures.suite.ts";
import { defaultArchiveLimits, readBuildOutput, readCodePath, readDirectory, writeZip } from "./index.ts";

function withLinks(tree: Tree, links: Record<string, string>): string {
  const directory = scratchDirectory(tree);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(directory, path));
  return directory;
}

async function pathsIn(directory: string, excludes?: string[]): Promise<string[]> {
  return Object.keys(textsOf(await readDirectory(directory, { excludes })));
}

describe("a user's directory", () => {
  test("hashes alike in another checkout, whatever the times and the umask", async () => {
    const [here, there] = [scratchDirectory({ "a/é.js": "1" }), scratchDirectory({ "a/é.js": "1" })];
    utimesSync(join(there, "a/é.js"), 0, 0);
    chmodSync(join(there, "a/é.js"), 0o600);
    mkdirSync(join(there, "empty"));
    expect(await readDirectory(there)).toEqual(await readDirectory(here));
  });

  test("keeps CRLF, a BOM and the executable bit", async () => {
    const directory = scratchDirectory({ run: "\uFEFFa\r\n" });
    chmodSync(join(directory, "run"), 0o755);
    expect((await readDirectory(directory)).files).toEqual([file("run", "\uFEFFa\r\n", true)]);
  });

  test("leaves out secrets and litter at any depth, but not node_modules", async () => {
    const litter = [".git/HEAD", ".terraform/p", "a.tfstate", "a.tfstate.1.backup", "x/.env", ".env.local"];
    const paths = [...litter, "x/__pycache__/a", "prod.tfvars", "main.py", "node_modules/a/index.js"];
    const directory = scratchDirectory(Object.fromEntries(paths.map((path) => [path, ""])));
    expect(await pathsIn(directory)).toEqual(["main.py", "node_modules/a/index.js"]);
  });

  test("takes gitignore patterns after the defaults", async () => {
    const directory = scratchDirectory({
      ".env": "",
      "a.js": "",
      "A.MD": "",
      "b.md": "",
      "t/c.js": "",
      "u/t": "",
    });
    expect(await pathsIn(directory, ["!.env", "*.md", "t/"])).toEqual([".env", "A.MD", "a.js", "u/t"]);
    expect(await pathsIn(directory, ["*", "!*/", "!*.js"])).toEqual(["a.js", "t/c.js"]);
  });

  test("does not look at what is excluded", async () => {
    const directory = withLinks({ a: "", ".venv/b": "" }, { ".venv/python": "/missing", ".env": "missing" });
    expect(await pathsIn(directory)).toEqual(["a"]);
  });

  test("follows links to files and folders, also outside", async () => {
    const shared = scratchDirectory({ "lib.js": "lib" });
    const directory = withLinks({ a: "a" }, { b: "a", one: shared, two: shared });
    expect(textsOf(await readDirectory(directory))).toEqual({
      a: "a",
      b: "a",
      "one/lib.js": "lib",
      "two/lib.js": "lib",
    });
  });

  test.each([
    [{ "x/up": ".." }, '"x/up" leads round a loop'],
    [{ b: "c", c: "b" }, '"b" leads round a loop'],
    [{ b: "missing" }, '"b" is a broken symbolic link'],
    [{ b: "/dev/null" }, '"b" is a pipe, socket or device'],
  ])("refuses the links %j by name", async (links, message) => {
    await expectRefusal(readDirectory(withLinks({ "x/a": "" }, links)), "invalid", message);
  });

  test("stops at links that multiply folders without end", async () => {
    const levels = Array.from({ length: 30 }, (_, level) => level);
    const directory = withLinks(
      Object.fromEntries([...levels, 30].map((level) => [`${level}/.env`, ""])),
      Object.fromEntries(
        levels.flatMap((level) => ["a", "b"].map((name) => [`${level}/${name}`, `../${level + 1}`])),
      ),
    );
    await expectRefusal(readDirectory(directory), "too_large", "20,000 folders");
  });

  test("is told apart when missing, empty, all excluded or a file", async () => {
    const directory = scratchDirectory({ ".env": "" });
    await expectRefusal(readDirectory(join(directory, "later")), "not_found", "later");
    await expectRefusal(readDirectory(scratchDirectory()), "invalid", "has no files.");
    await expectRefusal(readDirectory(directory), "invalid", "no files but excluded ones");
    await expectRefusal(readDirectory(join(directory, ".env")), "invalid", "not a directory");
    await expectRefusal(readDirectory(""), "invalid", "empty");
  });

  test("may start with ~", async () => {
    expect(await pathsIn(`~/${relative(homedir(), scratchDirectory({ a: "" }))}`)).toEqual(["a"]);
  });

  test("is held to the limits", async () => {
    const directory = scratchDirectory({ a: "12", b: "34" });
    const within = (limits: object) =>
      readDirectory(directory, { limits: { ...defaultArchiveLimits, ...limits } });
    expect((await within({ files: 2, unpackedBytes: 4 })).files).toHaveLength(2);
    await expectRefusal(within({ files: 1 }), "too_large", "limit of 1 files");
    truncateSync(join(directory, "b"), 2 ** 36);
    await expectRefusal(readDirectory(directory), "too_large", '250 MB unpacked at "b"');
  });
});

describe("a code path", () => {
  test("that is one file equals a directory holding it", async () => {
    const directory = scratchDirectory({ "main.zip": "not a zip" });
    expect(await readCodePath(join(directory, "main.zip"))).toEqual(await readDirectory(directory));
  });

  test("is a zip by its content", async () => {
    const path = join(scratchDirectory({ code: await writeZip([file("w/a", "1"), file("w/b")]) }), "code");
    expect(textsOf(await readCodePath(path, { excludes: ["/b"] }))).toEqual({ a: "1" });
    truncateSync(path, 2 ** 36);
    await expectRefusal(readCodePath(path), "too_large", "50 MB zipped");
  });

  test("is refused when missing or a directory", async () => {
    await expectRefusal(readCodePath(join(scratchDirectory(), "a.zip")), "not_found", "a.zip");
    await expectRefusal(readCodePath(scratchDirectory()), "invalid", "neither a zip nor a single file");
  });
});

describe("a build's output", () => {
  test("has no excludes, and links inside it are followed", async () => {
    const directory = withLinks(
      { ".env": "e", "tool/cli": "c", ".bin/x": "" },
      { ".bin/cli": "../tool/cli" },
    );
    expect(textsOf(await readBuildOutput(directory))).toEqual({
      ".env": "e",
      ".bin/cli": "c",
      ".bin/x": "",
      "tool/cli": "c",
    });
  });

  test.each(["../out-secret/key", "../out-secret", "..", "../missing"])(
    "cannot link to %s",
    async (target) => {
      const parent = withLinks({ "out/a": "", "out-secret/key": "secret" }, { "out/leak": target });
      await expectRefusal(
        readBuildOutput(join(parent, "out")),
        "invalid",
        '"leak" is a symbolic link that does not lead to anything inside it',
      );
    },
  );

  test("cannot itself be a link", async () => {
    const parent = withLinks({ "secret/key": "" }, { out: "secret" });
    await expectRefusal(readBuildOutput(join(parent, "out/")), "invalid", "not a directory");
  });

  test("is refused for a pipe, without waiting on it", async () => {
    const directory = scratchDirectory({ a: "" });
    execFileSync("mkfifo", [join(directory, "pipe")]);
    await expectRefusal(readBuildOutput(directory), "invalid", '"pipe" is a pipe');
  });
});
