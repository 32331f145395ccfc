import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";
import { scenario } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { Terraform, terraformTools } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";
import { examples, loadTest } from "./examples.ts";

const server = sharedServer();

for (const tool of terraformTools) {
  describeWith([tool, "python3", "curl"], `the examples under ${tool}, installed by init`, () => {
    for (const [name, example] of Object.entries(examples).filter(([, { tools }]) => tools.includes(tool))) {
      const apply = async () => {
        const tenant = await server.tenant(example.sub);
        await scenario(tenant, { tool, example: name, ...example.scenario(tenant) });
      };
      if (example.needs) describeWith(example.needs, name, () => test("applies", apply));
      else test(name, apply);
    }
  });
}

test("every folder under examples/ is applied above, or by a test of its own", () => {
  const entries = readdirSync(join(repositoryRoot, "examples"), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  expect(folders.sort()).toEqual(
    [
      ...Object.keys(examples),
      "async-webhook",
      "prometheus",
      "ship-from-ci",
      "sless-hello",
      "sless-postgres",
    ].sort(),
  );
});

describeWith(["terraform"], "the examples' layout", () => {
  test("is Terraform's own", async () => {
    await new Terraform("terraform").succeed("fmt", "-check", "-recursive", join(repositoryRoot, "examples"));
  });
});

describeWith(["curl"], "the load script", () => {
  test("fails when requests do", async () => {
    const { output, status } = await loadTest(`${server.url}/nothing-here`, "3", "2");
    expect([status, output]).toEqual([1, expect.stringMatching(/Status 404: 3\n.*Failed: 3\n/s)]);
  });

  test("refuses bad arguments by name", async () => {
    for (const [complaint, ...args] of [
      ["Three arguments", server.url],
      ["URL must", "--help", "1", "1"],
      ["URL must", `${server.url}/"`, "1", "1"],
      ["REQUESTS must", server.url, "0", "1"],
      ["REQUESTS must", server.url, "1+1", "1"],
      ["CONCURRENCY must", server.url, "1", "301"],
    ]) {
      expect(await loadTest(...args)).toEqual({ status: 2, output: expect.stringContaining(complaint) });
    }
  });
});
