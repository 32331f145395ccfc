import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { readProject } from "./project.ts";

const limits = { files: 10, unpackedBytes: 100_000, zippedBytes: 10_000 };
const NODE = { "index.js": "", "package.json": '{"dependencies": {"a": "1"}}' };

async function read(directory: string) {
  const warnings = [];
  const { files } = await readProject(directory, { limits, warn: (text) => warnings.push(text) });
  return { paths: files.map(({ path }) => path), warnings };
}

test("vendored modules that fit go along", async () => {
  const project = scratchDirectory({ ...NODE, "node_modules/a.js": "x".repeat(50_000) });
  expect(await read(project)).toEqual({
    paths: ["index.js", "node_modules/a.js", "package.json"],
    warnings: [],
  });
});

test.each([
  ["unpacked", "x".repeat(200_000)],
  ["zipped", randomBytes(20_000)],
])("modules that are too large %s are left to the build, with a warning", async (_, content) => {
  expect(await read(scratchDirectory({ ...NODE, "node_modules/a.js": content }))).toEqual({
    paths: Object.keys(NODE),
    warnings: [expect.stringContaining("node_modules/")],
  });
});

test("a virtual environment whose interpreter is gone is left out", async () => {
  const project = scratchDirectory({ "app.py": "", "venv/pyvenv.cfg": "" });
  symlinkSync("/no/such/python", join(project, "venv/python"));
  expect(await read(project)).toEqual({
    paths: ["app.py"],
    warnings: [expect.stringMatching(/venv\/python.* broken/)],
  });
});

test("modules that nothing would install again are refused, and so is code that is too large by itself", async () => {
  const large = "x".repeat(200_000);
  await expect(read(scratchDirectory({ "index.js": "", "node_modules/a.js": large }))).rejects.toThrow(
    "node_modules/a.js",
  );
  await expect(
    read(scratchDirectory({ ...NODE, "package.json": "{}", "node_modules/a.js": large })),
  ).rejects.toThrow("node_modules/a.js");
  await expect(read(scratchDirectory({ ...NODE, "node_modules/a.js": "", "z.bin": large }))).rejects.toThrow(
    "z.bin",
  );
});
