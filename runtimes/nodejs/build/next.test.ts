import { expect, test } from "bun:test";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { Build } from "./build.ts";
import { trimNext } from "./next.ts";

const NEEDED = [
  ".next/BUILD_ID",
  ".next/server/page.js.map",
  "node_modules/@next/env/index.js",
  "node_modules/next/dist/a.js",
];
const FOR_THE_BUILD = [
  ".next/cache/pack",
  "node_modules/@next/swc-linux-x64-gnu/a.node",
  "node_modules/next/dist/a.js.map",
];

async function leftOf(paths: string[]): Promise<string[]> {
  const root = scratchDirectory(Object.fromEntries(paths.map((path) => [join("app", path), ""])));
  await trimNext(new Build(root, root, {}), join(root, "app"));
  return [...new Bun.Glob("**").scanSync({ cwd: join(root, "app"), dot: true })].sort();
}

test("only what the build needed is removed, and only from an app that Next.js has built", async () => {
  expect(await leftOf([...NEEDED, ...FOR_THE_BUILD])).toEqual(NEEDED);
  expect(await leftOf(FOR_THE_BUILD)).toEqual(FOR_THE_BUILD);
});
