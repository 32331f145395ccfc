import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { expectRefusal, file, type RawEntry, rawZip, textsOf } from "./fixtures.suite.ts";
import {
  bundleOf,
  defaultArchiveLimits,
  isZip,
  readCodePath,
  readDirectory,
  readUserZip,
  readZip,
  writeZip,
} from "./index.ts";

const link = (name: string, target: string): RawEntry => [name, target, { unixMode: 0o120777 }];
const read = async (...entries: RawEntry[]) => readUserZip(await rawZip(entries));

function replaced(zip: Uint8Array, before: string, after: string): Uint8Array {
  return Buffer.from(Buffer.from(zip).toString("latin1").replaceAll(before, after), "latin1");
}

/** Rewrites the unpacked size in the headers of a zip that has one entry. */
function declaring(size: number, zip: Uint8Array): Uint8Array {
  const bytes = Buffer.from(zip);
  bytes.writeUInt32LE(size, 22);
  bytes.writeUInt32LE(size, bytes.lastIndexOf("PK\x01\x02") + 24);
  return bytes;
}

describe("a user's zip", () => {
  test.each<[string, RawEntry[]]>([
    ["a wrapping folder", [["fn/"], ["fn/main.py", "m"], ["fn/lib/a.py", "a"]]],
    ["macOS litter", [["fn/main.py", "m"], ["fn/lib/a.py", "a"], ["__MACOSX/fn/._main.py"], [".DS_Store"]]],
    ["backslashes", [["fn\\"], ["fn\\main.py", "m"], ["fn\\lib\\"], ["fn\\lib\\a.py", "a"]]],
    ["./ before its names", [["./"], ["./main.py", "m"], ["./lib/a.py", "a"]]],
    ["excluded files", [["main.py", "m"], ["lib/a.py", "a"], [".git/HEAD"], ["lib/.env"]]],
  ])("with %s works like a clean one", async (_, entries) => {
    expect(textsOf(await read(...entries))).toEqual({ "main.py": "m", "lib/a.py": "a" });
  });

  test("loses only one wrapping folder", async () => {
    expect(textsOf(await read(["a/b/c"]))).toEqual({ "b/c": "" });
  });

  test.each(["../a", "a/../../b", "..\\a", "/etc/a", "\\a", "C:\\a", "../", ".git/../../a"])(
    "is refused for the entry %j",
    async (name) => {
      const shown = name.replaceAll("\\", "/").replace(/\/$/, "");
      await expectRefusal(read(["ok"], [name]), "invalid", `"${shown}"`);
    },
  );

  test("is refused for duplicates and clashes", async () => {
    const twice = replaced(await rawZip([["one.js"], ["two.js"]]), "two.js", "one.js");
    await expectRefusal(readUserZip(twice), "invalid", '"one.js" appears more than once');
    await expectRefusal(read(["a/b"], ["a\\b"]), "invalid", '"a/b" appears more than once');
    await expectRefusal(read(["a"], ["a/b"]), "invalid", '"a" is both');
    await expectRefusal(read(["a/b"], ["a"]), "invalid", '"a" is both');
  });

  test("is refused when encrypted", async () => {
    await expectRefusal(read(["a", "1", { password: "p", zipCrypto: true }]), "invalid", '"a" is encrypted');
  });

  test("has its links resolved inside it", async () => {
    const bundle = await read(["lib/a", "a"], link("bin/b", "../alias/a"), link("alias", "./lib/"));
    expect(textsOf(bundle)).toEqual({ "lib/a": "a", "alias/a": "a", "bin/b": "a" });
  });

  test.each(["/etc/passwd", "../a", "missing", "link", ".", "a/b"])(
    "is refused for a link to %s",
    async (target) => {
      await expectRefusal(read(["a"], link("link", target)), "invalid", '"link"');
    },
  );

  test("is refused when empty, damaged or no zip", async () => {
    const zip = await rawZip([["a", "content", { level: 0 }]]);
    await expectRefusal(read(), "invalid", "has no files");
    await expectRefusal(read(["folder/"]), "invalid", "has no files");
    await expectRefusal(read([".git/HEAD"]), "invalid", "no files but excluded ones");
    await expectRefusal(readUserZip(zip.subarray(0, 40)), "invalid", "damaged");
    await expectRefusal(readUserZip(replaced(zip, "content", "CONTENT")), "invalid", '"a" in the zip');
    await expectRefusal(readUserZip(Buffer.from("PKG")), "invalid", "not a zip");
  });
});

describe("limits", () => {
  const limits = { zippedBytes: 5000, unpackedBytes: 1000, files: 3 };
  const within = async (...entries: RawEntry[]) => readZip(await rawZip(entries), limits);

  test("each is named", async () => {
    await expectRefusal(within(["a", randomBytes(5000)]), "too_large", "5,000 bytes zipped");
    await expectRefusal(within(["a", "x".repeat(1001)]), "too_large", '1,000 bytes unpacked at "a"');
    await expectRefusal(within(["a"], ["b"], ["c"], ["d"]), "too_large", "3 files");
  });

  test("links count as copies", async () => {
    await expectRefusal(within(["a", "x".repeat(600)], link("b", "a")), "too_large", 'unpacked at "b"');
  });

  test("hold when the headers lie", async () => {
    const bomb = await rawZip([["bomb", new Uint8Array(20_000_000), { dataDescriptor: false }]]);
    await expectRefusal(readZip(declaring(10, bomb)), "invalid", "not the 10 bytes that it declares");
    await expectRefusal(readZip(declaring(0, bomb)), "invalid", "not the 0 bytes that it declares");
    await expectRefusal(
      readZip(declaring(defaultArchiveLimits.unpackedBytes + 1, bomb)),
      "too_large",
      "250 MB",
    );
  });
});

describe("a written zip", () => {
  const files = [file("only/.env", "a"), file("only/é/run", "b".repeat(999), true), file("only/empty")];

  test("is read back with nothing unwrapped or excluded", async () => {
    const zip = await writeZip(files);
    expect(isZip(zip)).toBe(true);
    expect(await readZip(zip)).toEqual(bundleOf(files));
  });

  test("holds code that does not compress", async () => {
    const noise = [{ ...file("noise"), content: new Uint8Array(randomBytes(300 * 1024)) }];
    expect(await readZip(await writeZip(noise))).toEqual(bundleOf(noise));
  });

  test("is the same in any order and time zone", async () => {
    expect(await writeZip(files.toReversed())).toEqual(await writeZip(files));
    const script = `
      const { writeZip } = await import("./index.ts");
      await Bun.write(Bun.stdout, await writeZip([{ path: "a", content: Buffer.from("1"), executable: false }]));`;
    for (const TZ of ["Pacific/Kiritimati", "America/Adak"]) {
      const zip = execFileSync(process.execPath, ["-e", script], { cwd: import.meta.dir, env: { TZ } });
      expect(new Uint8Array(zip)).toEqual(await writeZip([file("a", "1")]));
    }
  });

  describeWith(["zip"], "and Info-ZIP", () => {
    test("agree on what we write", async () => {
      const cwd = scratchDirectory({ "code.zip": await writeZip(files) });
      execFileSync("unzip", ["-q", "code.zip", "-d", "out"], {
        cwd,
        env: { ...process.env, LC_ALL: "C.UTF-8" },
      });
      expect(await readDirectory(join(cwd, "out"), { excludes: ["!.env"] })).toEqual(bundleOf(files));
    });

    test("agree on what it writes", async () => {
      const cwd = scratchDirectory({ "fn/é.js": "1", "fn/lib/a.js": "2" });
      symlinkSync("lib", join(cwd, "fn/alias"));
      execFileSync("zip", ["-qry", "code.zip", "fn"], { cwd });
      expect(await readCodePath(join(cwd, "code.zip"))).toEqual(await readDirectory(join(cwd, "fn")));
    });
  });
});
