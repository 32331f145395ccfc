// That every text has a translation is checked by the types.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { russian } from "./russian/index.ts";

test("a translation has the placeholders of its English", () => {
  const placeholders = (text: string): Set<string> => new Set(text.match(/\{\w+\}/g));
  for (const [english, translation] of Object.entries(russian))
    expect(placeholders(translation), english).toEqual(placeholders(english));
});

test("no translation is unused", async () => {
  const paths = new Bun.Glob("**/*.{ts,tsx}").scan({ cwd: join(import.meta.dir, ".."), absolute: true });
  const code = (await Array.fromAsync(paths, (path) => Bun.file(path).text())).join("");
  expect(Object.keys(russian).filter((english) => !code.includes(JSON.stringify(english)))).toEqual([]);
});
