import { expect, test } from "bun:test";
import { runSless, sharedServer } from "#test/server.ts";

const server = sharedServer();

/** It would clear the screen in two ways, start a line, and turn the rest round. */
const CONTROLS = "\x1b[2J\x9b2J\r\u202e";

test("what users chose stays text in tables, CSV, JSON and errors", async () => {
  const sub = `=1+1${CONTROLS}\nann`;
  const tenant = await server.tenant(sub);
  const thrown = JSON.stringify(`oops${CONTROLS}`);
  await tenant.deploy("f", { "index.js": `module.exports = () => { throw new Error(${thrown}) }` });
  await (await tenant.call("/f")).text();
  const administrator = (...args: string[]) => runSless([...args, "--data-dir", server.dataDirectory]);
  const user = (...args: string[]) => runSless(args, { ...tenant.variables, SLESS_DATA_DIR: "" });

  const [csv, json, ...others] = await Promise.all([
    administrator("usage", "--csv"),
    administrator("usage", "--json"),
    administrator("tenants", "list"),
    administrator("tenants", "find", `nobody${CONTROLS}`),
    user("versions", "f"),
    user("logs", "f", "--failed", "--json"),
    user("rollback", `f${CONTROLS}`),
  ]);
  expect(csv.stdout).toContain(`,${tenant.namespace},'=1+1?[2J?2J???ann,1,1,`);
  expect(JSON.parse(json.stdout)).toContainEqual(expect.objectContaining({ sub }));
  for (const { stdout, stderr } of [csv, json, ...others]) {
    expect(stdout + stderr).toContain("2J");
    expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u);
  }
});
