import { expect, test } from "bun:test";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { fileTime } from "./variables.ts";

test("a file that is written just after a reading of the time is never older than it", () => {
  const scratch = scratchDirectory();
  const paths = Array.from({ length: 2000 }, (_, index) => join(scratch, `${index}`));
  const times = paths.map((path) => {
    const time = fileTime({ scratch });
    writeFileSync(path, "");
    return time;
  });
  expect(paths.filter((path, index) => statSync(path).mtimeMs < times[index])).toEqual([]);
});
