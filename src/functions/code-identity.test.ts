import { expect, test } from "bun:test";
import { bundleOfTree } from "#test/server.ts";
import { identityOf } from "./code-identity.ts";

test("a large folder stands as one entry, which changes with any file in it", () => {
  const vendored = Object.fromEntries(
    Array.from({ length: 300 }, (_, index) => [`node_modules/${index}.js`, "x"]),
  );
  const before = identityOf(bundleOfTree({ ...vendored, "index.js": "a", "lib/a.js": "a" })).files;
  const after = identityOf(
    bundleOfTree({ ...vendored, "index.js": "a", "lib/a.js": "a", "node_modules/7.js": "y" }),
  ).files;
  expect(Object.keys(before).sort()).toEqual(["index.js", "lib/a.js", "node_modules/"]);
  expect(Object.keys(after).filter((path) => after[path] !== before[path])).toEqual(["node_modules/"]);
});
