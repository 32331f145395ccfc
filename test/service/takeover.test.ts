// On one machine, the process that proves a version goes on to serve it.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";

const server = sharedServer();

test("the lines that a version prints as it loads are in its function's log once, and its process answers", async () => {
  const tenant = await server.tenant();
  const ids = [];
  for (const settings of [{}, { minScale: 1, memoryMb: 200 }]) {
    const code = "const id = crypto.randomUUID(); console.log(id); module.exports = () => id;";
    await tenant.deploy("f", { "index.js": code }, settings);
    ids.push(await tenant.text("/f"));
  }
  await eventually(async () =>
    expect((await tenant.api("GET /functions/f/logs")).body.items).toMatchObject([
      { line: ids[0], version: 1 },
      { line: ids[1], version: 2 },
    ]),
  );
});
