import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { scratchDirectory } from "#test/files.ts";
import { file, rawZip } from "./fixtures.suite.ts";
import {
  type BundleFile,
  bundleOf,
  manifestOf,
  readBuildOutput,
  readUserZip,
  readZip,
  writeFiles,
  writeZip,
} from "./index.ts";

const name = fc
  .string({ unit: fc.constantFrom(..."ab1 .-#%é日😀\n\uFEFF"), minLength: 1, maxLength: 5 })
  .filter((each) => each !== "." && each !== "..");

const anyFile = fc.record({
  path: fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/")),
  content: fc.uint8Array({ maxLength: 200 }),
  executable: fc.boolean(),
});

const anyFiles = fc
  .uniqueArray(anyFile, { selector: (each) => each.path, minLength: 1, maxLength: 6 })
  .filter((files) => !files.some((a) => files.some((b) => b.path.startsWith(`${a.path}/`))));

const hashOf = (...files: BundleFile[]): string => bundleOf(files).hash;

describe("the hash", () => {
  test("is fixed, since Terraform state holds it", () => {
    const expected = new Bun.CryptoHasher("sha256").update("a\0-1\x001b/c\0x2\x0023").digest("hex");
    expect(hashOf(file("b/c", "23", true), file("a", "1"))).toBe(expected);
  });

  test("does not depend on order", () => {
    const orders = anyFiles.chain((files) =>
      fc.tuple(fc.constant(files), fc.shuffledSubarray(files, { minLength: files.length })),
    );
    fc.assert(fc.property(orders, ([files, shuffled]) => hashOf(...files) === hashOf(...shuffled)));
  });

  test("does not depend on the form of the zip", async () => {
    const form = fc.record({
      level: fc.constantFrom(0, 1, 9),
      zip64: fc.boolean(),
      dataDescriptor: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(anyFiles, form, fc.constantFrom("/", "\\"), async (files, options, separator) => {
        const zip = await rawZip(
          files.map(({ path, content, executable }) => [
            `wrapper/${path}`.replaceAll("/", separator),
            content,
            { ...options, unixMode: executable ? 0o700 : 0o664 },
          ]),
        );
        expect((await readUserZip(zip, { excludes: ["!.#*"] })).hash).toBe(hashOf(...files));
      }),
    );
  });

  test("changes with any path, byte or executable bit", () => {
    fc.assert(
      fc.property(anyFiles, fc.nat(), fc.nat(), (files, which, where) => {
        const index = which % files.length;
        const chosen = files[index] as BundleFile;
        const edits = [
          { path: `${chosen.path}z` },
          { executable: !chosen.executable },
          { content: Uint8Array.of(...chosen.content, 0) },
          { content: chosen.content.map((byte, at, all) => (at === where % all.length ? byte ^ 1 : byte)) },
        ].slice(0, chosen.content.length > 0 ? 4 : 3);
        for (const edit of edits) {
          expect(hashOf(...files.with(index, { ...chosen, ...edit }))).not.toBe(hashOf(...files));
        }
      }),
    );
  });

  test("tells one file from two whose framing it imitates", () => {
    expect(hashOf(file("a", "1b\0-1\x002"))).not.toBe(hashOf(file("a", "1"), file("b", "2")));
  });

  test("is the same for composed and decomposed names, which keep their spelling", () => {
    const decomposed = bundleOf([file("e\u0301.txt"), file("f")]);
    const composed = bundleOf([file("\u00e9.txt"), file("f")]);
    expect(decomposed.hash).toBe(composed.hash);
    expect(manifestOf(decomposed)).toEqual(manifestOf(composed));
    expect(decomposed.files[0]?.path).toBe("e\u0301.txt");
  });
});

describe("a bundle", () => {
  test("comes back whole from a zip", async () => {
    await fc.assert(
      fc.asyncProperty(anyFiles, async (files) => {
        expect(await readZip(await writeZip(files))).toEqual(bundleOf(files));
      }),
    );
  });

  test("comes back whole from a directory", async () => {
    await fc.assert(
      fc.asyncProperty(anyFiles, async (files) => {
        const directory = join(scratchDirectory(), "new");
        await writeFiles(files, directory);
        expect(await readBuildOutput(directory)).toEqual(bundleOf(files));
      }),
    );
  });

  test.each([
    "",
    "/a",
    "C:/a",
    "../a",
    "a/../b",
    "a//b",
    "./a",
    "a/",
    "a\\b",
    "a\0",
    "\ud800",
    "a".repeat(256),
  ])("refuses the path %j, and so do the writers", async (path) => {
    expect(() => hashOf(file(path))).toThrow(JSON.stringify(path));
    await expect(writeZip([file(path)])).rejects.toMatchObject({ code: "invalid" });
    await expect(writeFiles([file(path)], scratchDirectory())).rejects.toMatchObject({ code: "invalid" });
  });

  test("refuses duplicates, and a file that is also a folder", () => {
    expect(() => hashOf(file("a"), file("a"))).toThrow('"a" appears more than once');
    expect(() => hashOf(file("\u00e9"), file("e\u0301"))).toThrow("more than once");
    expect(() => hashOf(file("a"), file("a.b"), file("a/b/c"))).toThrow('"a" is both a file and a folder');
  });
});

test("a manifest names every file, and its digests change with content and mode", () => {
  const before = bundleOf([file("same"), file("crlf", "a\n"), file("mode"), file("constructor")]);
  const after = bundleOf([file("same"), file("crlf", "a\r\n"), file("mode", "", true), file("__proto__")]);
  const [old, current] = [manifestOf(before), manifestOf(after)];
  expect(Object.keys(old)).toEqual(["constructor", "crlf", "mode", "same"]);
  expect(Object.keys(current)).toEqual(["__proto__", "crlf", "mode", "same"]);
  expect(["crlf", "mode", "same"].filter((path) => old[path] !== current[path])).toEqual(["crlf", "mode"]);
});
