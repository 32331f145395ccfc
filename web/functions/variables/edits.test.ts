import { expect, test } from "bun:test";
import fc from "fast-check";
import { changesOf, type Edits, rowsOf } from "./edits.ts";

const names = ["A", "B", "C", "constructor"];
const name = fc.constantFrom(...names);
const value = fc.constantFrom("", "1", "2");
const saved = fc.uniqueArray(fc.record({ name, value }), { selector: ({ name }) => name });
const edit = fc.option(fc.record({ name, value }, { requiredKeys: [] }));
const edits = fc
  .array(fc.tuple(fc.constantFrom(...names, "+1", "+2"), edit))
  .map((all): Edits => new Map(all));

test("the changes turn what is saved into what the rows show, and name nothing that is the same", () => {
  fc.assert(
    fc.property(saved, edits, (saved, edits) => {
      const shown = rowsOf(saved, edits).filter((row) => row.name);
      const wanted = new Map(shown.map((row) => [row.name, row.value]));
      fc.pre(wanted.size === shown.length);
      const result = new Map<string, string | null>(saved.map((each) => [each.name, each.value]));
      for (const [name, value] of Object.entries(changesOf(saved, edits))) {
        expect(value).not.toBe(result.get(name) ?? null);
        if (value === null) result.delete(name);
        else result.set(name, value);
      }
      expect(result).toEqual(wanted);
    }),
    { seed: 20 },
  );
});

test("a secret that was not typed in is not sent", () => {
  const held = ["A", "B"].map((name) => ({ name, value: null }));
  expect(changesOf(held, new Map([["B", { value: "new" }]]))).toEqual({ B: "new" });
});
