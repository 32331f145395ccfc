import { expect, test } from "bun:test";
import { applyPatch } from "diff";
import fc from "fast-check";
import { bundleOf } from "#bundle/index.ts";
import { bundleOfTree } from "#test/server.ts";
import { diffFiles } from "./file-diff.ts";

const numbered = (count: number, word: string) =>
  Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join("");

test("a file's hunks turn its old text into its new one", async () => {
  const text = fc
    .array(fc.constantFrom("a\n", "b\n", "é\n", "\n", "+\n", "c"), { maxLength: 30 })
    .map((it) => it.join(""));
  await fc.assert(
    fc.asyncProperty(text, text, async (before, after) => {
      const [file] = await diffFiles(bundleOfTree({ f: before }), bundleOfTree({ f: after }));
      const hunks = (file?.hunks ?? []).map(({ from_line, to_line, lines }) => ({
        lines,
        oldStart: from_line,
        newStart: to_line,
        oldLines: lines.filter((line) => /^[ -]/.test(line)).length,
        newLines: lines.filter((line) => /^[ +]/.test(line)).length,
      }));
      expect(applyPatch(before, { hunks })).toBe(after);
    }),
    { seed: 20 },
  );
});

test("of 3,000 vendored files and one's own, one's own comes first, and any has its lines when asked for", async () => {
  const vendored = Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`lib/${n}.js`, `${n}\n`]));
  const [from, to] = [bundleOfTree({ "main.js": "1\n" }), bundleOfTree({ ...vendored, "main.js": "2\n" })];
  const files = await diffFiles(from, to);
  expect([files.length, files[0].path, files[0].hunks[0].lines]).toEqual([3001, "main.js", ["-1", "+2"]]);
  expect(files.at(-1)).toMatchObject({ path: "lib/999.js", from: null, omitted: "not_asked" });
  expect(await diffFiles(from, to, "lib/999.js")).toMatchObject([{ hunks: [{ lines: ["+999"] }] }]);
});

test.each([
  ["binary", "a\0", "binary", "binary"],
  ["long", numbered(400, "new"), "not_asked", null],
  ["very long", numbered(4000, "new"), "not_asked", "too_large"],
  ["huge", "x".repeat(3_000_000), "too_large", "too_large"],
])("a %s file says why it has no lines", async (_, text, inList, alone) => {
  const [from, to] = [bundleOfTree({ f: "old\n" }), bundleOfTree({ f: text })];
  expect([(await diffFiles(from, to))[0].omitted, (await diffFiles(from, to, "f"))[0].omitted]).toEqual([
    inList,
    alone,
  ]);
});

test("a file that only became executable differs", async () => {
  const [from, to] = [false, true].map((executable) =>
    bundleOf([{ path: "run", content: Buffer.from("\0"), executable }]),
  );
  expect(await diffFiles(from, to)).toMatchObject([{ to: { executable: true }, hunks: [], omitted: null }]);
});
