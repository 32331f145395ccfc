import { expect, test } from "bun:test";
import fc from "fast-check";
import { bundleOf } from "./bundle.ts";
import { bundleOfZip } from "./read.ts";
import { writeZip } from "./zip.ts";
import { contentOf, rawEntriesOf, zipOfRaw } from "./zip-merge.ts";

const filesIn = (folder) =>
  fc.uniqueArray(
    fc.record({
      path: fc.stringMatching(/^[a-zя]{1,6}$/).map((name) => `${folder}/${name}`),
      content: fc.uint8Array({ maxLength: 300 }),
      executable: fc.boolean(),
    }),
    { selector: ({ path }) => path, minLength: 1, maxLength: 5 },
  );

test("entries taken from two zips read as they did there", () =>
  fc.assert(
    fc.asyncProperty(filesIn("kept"), filesIn("dropped"), filesIn("new"), async (kept, dropped, added) => {
      const earlier = rawEntriesOf(await writeZip([...dropped, ...kept]));
      const entries = [
        ...rawEntriesOf(await writeZip(added)),
        ...earlier.filter(({ path }) => path.startsWith("kept/")),
      ];
      const { hash, files } = await bundleOfZip(zipOfRaw(entries));
      expect(hash).toBe(bundleOf([...kept, ...added]).hash);
      for (const entry of entries)
        expect([...contentOf(entry, 999)]).toEqual([
          ...files.find(({ path }) => path === entry.path).content,
        ]);
    }),
    { numRuns: 30 },
  ));

test("a zip that is cut off anywhere is refused", async () => {
  const zip = await writeZip([{ path: "a", content: Buffer.from("text"), executable: false }]);
  for (let length = 0; length < zip.length - 2; length++)
    expect(rawEntriesOf(zip.subarray(0, length))).toBeUndefined();
});
