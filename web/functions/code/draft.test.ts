import { expect, test } from "bun:test";
import type { Sources } from "#web/api/types.ts";
import { afterDeploy, type Draft, draftOf } from "./draft.ts";

function sources(revision: string, files: Record<string, string>): Sources {
  return {
    revision,
    file: "a",
    files: Object.entries(files).map(([path, text]) => ({
      path,
      text,
      size: text.length,
      sha256: "",
      executable: false,
      binary: false,
      vendored: false,
    })),
    state: "serving",
    entrypoint: null,
    max_edit_bytes: 0,
  };
}

const before = sources("1", { a: "old" });
const after = sources("2", { a: "new" });
const sent: Draft = { base: before, changes: new Map([["a", "new"]]) };

test("changes that were taken back are none", () => {
  expect(
    draftOf(before, [
      ["a", "new"],
      ["b", ""],
      ["a", "old"],
      ["b", null],
    ]),
  ).toBeUndefined();
});

test("nothing is left once the server has what was sent", () => {
  expect(afterDeploy(sent, sent, after)).toBeUndefined();
});

test("a failed deploy leaves the work as it is", () => {
  expect(afterDeploy(sent, sent, before)).toBe(sent);
});

test.each(["newer", "old"])("text that became %p during a deploy is kept", (text) => {
  expect(afterDeploy(draftOf(before, [["a", text]]), sent, after)).toEqual({
    base: after,
    changes: new Map([["a", text]]),
  });
});
