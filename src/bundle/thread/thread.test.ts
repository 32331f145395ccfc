import { afterAll, beforeAll, beforeEach, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expectRefusal, file, rawZip } from "#bundle/fixtures.suite.ts";
import { bundleOf, checksumOf, readUserZip, readZip, writeZip, zipOf } from "#bundle/index.ts";
import { MB } from "#support/bodies.ts";
import { sha256Hex } from "#support/sha256.ts";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { runTasksIn } from "./task.ts";
import { CodeThread } from "./thread.ts";

const source = join(repositoryRoot, "src");
const thread = new CodeThread(async () => join(source, "app/code-worker.ts"));
let sent: string[] = [];

beforeAll(() =>
  runTasksIn({
    run(name, args) {
      sent.push(name);
      return thread.run(name, args);
    },
  }),
);
beforeEach(() => {
  sent = [];
});
afterAll(() => runTasksIn(undefined));

const manyFiles = (count: number) =>
  bundleOf(Array.from({ length: count }, (_, n) => file(`lib/${n}`, `${n}`)));

test("the thread gives what the calling thread would", async () => {
  const files = fc.uniqueArray(
    fc.record({
      path: fc.stringMatching(/^([a-cé\uFEFF]{1,2}\/){0,2}[x-z😀]{1,3}$/u),
      content: fc.uint8Array(),
      executable: fc.boolean(),
    }),
    { minLength: 1, selector: ({ path }) => path },
  );
  const property = fc.asyncProperty(files.map(bundleOf), async (code) => {
    const zip = await writeZip(code.files);
    expect(await thread.run("zip", [code])).toEqual(zip);
    expect(await thread.run("unzip", [zip])).toEqual(await readZip(zip));
  });
  await fc.assert(property, { seed: 19, numRuns: 25 });
});

test("small code stays, and many files or many bytes go to the thread", async () => {
  await checksumOf(await zipOf(await readZip(await zipOf(manyFiles(5)))));
  expect(sent).toEqual([]);

  const many = manyFiles(100);
  expect((await readZip(await zipOf(many))).hash).toBe(many.hash);
  const bytes = new Uint8Array(MB).map((_, index) => index % 251);
  expect(await checksumOf(bytes)).toBe(sha256Hex(bytes));
  expect(sent).toEqual(["zip", "unzip", "checksum"]);
});

test("a small zip that holds a lot goes to the thread, which keeps the caller's limits", async () => {
  const zip = await rawZip([["zeros", new Uint8Array(2 * MB)]]);
  const code = await readUserZip(zip);
  expect(code.files[0].content).toEqual(new Uint8Array(2 * MB));
  expect((await readZip(await zipOf(code))).hash).toBe(code.hash);
  const limits = { zippedBytes: MB, unpackedBytes: MB, files: 10 };
  await expectRefusal(readZip(zip, limits), "too_large", "1 MB unpacked");
  expect(sent).toEqual(["unzipUsers", "zip", "unzip", "unzip"]);
});

test("a failure keeps its system code", async () => {
  const path = join(scratchDirectory(), "absent/file");
  await expect(thread.run("unpack", [new Uint8Array(1), undefined, path, true])).rejects.toMatchObject({
    code: "ENOENT",
  });
});

test("the worker imports every task", async () => {
  const names = [...new Bun.Glob("**/*.ts").scanSync(source)].flatMap((path) =>
    [
      ...readFileSync(join(source, path), "utf8").matchAll(/= (?:task|largeTask|unzippingTask)\(\s*"(\w+)"/g),
    ].map(([, name]) => name),
  );
  expect(names.length).toBeGreaterThan(10);
  expect(new Set(names).size).toBe(names.length);
  // Without arguments each fails in a way of its own.
  const outcomes = await Array.fromAsync([...names, "unknown"], (name) => thread.run(name, []).catch(String));
  expect(outcomes.filter((outcome) => String(outcome).includes("does not import"))).toHaveLength(1);
});

test("a thread that dies fails its tasks, an idle one ends, and the next task starts another", async () => {
  const module = join(
    scratchDirectory({
      "worker.js": `let count = 0;
        self.onmessage = ({ data: { id, name } }) => name === "die" ? process.exit(1) : postMessage({ id, result: ++count });`,
    }),
    "worker.js",
  );
  const mortal = new CodeThread(async () => module);
  expect([await mortal.run("count", []), await mortal.run("count", [])]).toEqual([1, 2]);
  await expect(mortal.run("die", [])).rejects.toThrow("The code thread failed");
  expect(await mortal.run("count", [])).toBe(1);

  const brief = new CodeThread(async () => module, 1);
  await brief.run("count", []);
  await eventually(async () => expect(await brief.run("count", [])).toBe(1));
});
