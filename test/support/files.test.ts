import { expect, test } from "bun:test";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cachedFolder } from "./files.ts";

test("a cached folder that is asked for twice at once is made once", async () => {
  const name = `test-${crypto.randomUUID()}`;
  let made = 0;
  const make = async (draft: string) => {
    await mkdir(draft, { recursive: true });
    await writeFile(join(draft, `${++made}`), "");
  };
  const [first, second] = await Promise.all([cachedFolder(name, make), cachedFolder(name, make)]);
  const files = await readdir(first);
  await rm(first, { recursive: true });
  expect([second, files, made]).toEqual([first, ["1"], 1]);
});
