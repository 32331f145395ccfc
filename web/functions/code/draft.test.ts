import { expect, test } from "bun:test";
import fc from "fast-check";
import { edited } from "#api/console/code-edits.ts";
import { type Bundle, bundleOf, defaultArchiveLimits } from "#bundle/index.ts";
import {
  type Change,
  type EditorFile,
  fileWith,
  movedEntrypoint,
  moves,
  removals,
} from "#web/editor/files.ts";
import {
  type CodeDraft,
  editOf,
  emptyDraft,
  filesOf,
  identitiesOf,
  isOutdated,
  type Listing,
  missingFrom,
  reconciled,
  withChanges,
} from "./draft.ts";

function listingOf(revision: string, files: EditorFile[], more: Partial<Listing> = {}): Listing {
  const listed = files.map(({ content, ...file }) => ({ ...file, text: null }));
  return {
    revision,
    askedAt: 1,
    state: "serving",
    file: "a",
    entrypoint: null,
    max_edit_bytes: 99,
    files: listed,
    ...more,
  };
}

const writing = (path: string, text: string): Change => [path, fileWith(path, text)];
const before = listingOf("1", [fileWith("a", "old")]);
const after = listingOf("2", [fileWith("a", "new")]);
const typed = withChanges(emptyDraft(before), [writing("a", "new")]);
const sent: CodeDraft = { ...typed, sent: identitiesOf(typed) };

test("changes that were taken back are none", () => {
  const changes: Change[] = [writing("b", ""), writing("a", "old"), ["b", null]];
  expect(reconciled(withChanges(typed, changes), before)).toBeUndefined();
});

test("nothing is left once the server has what was sent, unless it may still undo that", () => {
  expect(reconciled(sent, before)).toBe(sent);
  expect(reconciled(sent, { ...after, state: "trying" })).toBe(sent);
  expect(reconciled(sent, after)).toBeUndefined();
});

test.each(["newer", "old"])("text that became %p during a deploy is kept, and is no conflict", (text) => {
  const during = withChanges(sent, [writing("a", text)]);
  expect(reconciled(during, before)).toBe(during);
  expect(reconciled(during, after)).toEqual(withChanges(emptyDraft(after), [writing("a", text)]));
});

test("a listing from before another tab's deploy neither outdates a draft nor ends it", () => {
  const back = withChanges(emptyDraft({ ...after, askedAt: 2 }), [writing("a", "old")]);
  expect([reconciled(back, before), isOutdated(back, before)]).toEqual([back, false]);
  expect(isOutdated(typed, listingOf("3", [fileWith("a", "theirs")]))).toBe(true);
});

function changesOf(files: EditorFile[], [deed, from, to, text]: [string, string, string, string]): Change[] {
  if (deed === "move") return removals(files, to).length === 0 ? moves(files, from, to) : [];
  const written: Change = [from, fileWith(from, new TextEncoder().encode(text))];
  return [...removals(files, from), ...(deed === "write" ? [written] : [])];
}

test("whatever is written, moved and removed, the server ends up with what the editor shows", () => {
  const original = [
    fileWith("a", "1", true),
    fileWith("d/b", new Uint8Array([0, 255])),
    fileWith("d/c", "1"),
  ];
  const listing = listingOf("1", original);
  const bundle = bundleOf(
    original.map((file) => ({ ...file, content: Buffer.from(file.content as string) })),
  );
  const shown = (files: EditorFile[]): string[] =>
    files.map(({ path, sha256, executable }) => `${path} ${sha256} ${executable}`).sort();
  const stored = ({ files }: Bundle): string[] =>
    shown(files.map(({ path, content, executable }) => fileWith(path, content, executable)));
  const name = fc.constantFrom("a", "d", "e", "f");
  const step = fc.tuple(
    fc.constantFrom("write", "move", "remove"),
    name,
    name,
    fc.constantFrom("1", "é", "\0"),
  );
  return fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
      let draft = withChanges(emptyDraft(listing), [writing("stays", "")]);
      for (const step of steps) draft = withChanges(draft, changesOf(filesOf(listing, draft), step));
      const { files } = editOf(listing, missingFrom(listing, draft).files);
      expect(stored(await edited(bundle, files, defaultArchiveLimits))).toEqual(
        shown(filesOf(listing, draft)),
      );
    }),
    { seed: 20, numRuns: 100 },
  );
});

test.each([
  ["", "index.js", "src/app.js", "src/app.js"],
  ["", "main.go", "app.go", ""],
  ["index.run", "index.js", "src/app.ts", "src/app.run"],
  ["index.js", "index.js", "app.mjs", "app.mjs"],
  ["api.main:app", "api/main.py", "web/main.py", "web.main:app"],
  ["a.php::run", "a.php", "b.php", "b.php::run"],
  ["indexer.run", "index.js", "app.js", "indexer.run"],
])("the entrypoint %p, when %s becomes %s, is %p", (entrypoint, from, to, moved) => {
  expect(movedEntrypoint(entrypoint, from, to)).toBe(moved);
});
