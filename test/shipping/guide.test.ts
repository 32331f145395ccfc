// docs/guides/ship-from-ci.md, with its own commands for the keys.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";
import { exampleWorkspace } from "#test/scenario.ts";
import { keepCalling, runSless, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";

const server = sharedServer();

describeWith(["terraform", "curl"], "examples/ship-from-ci", () => {
  test("each stage ships with its own key, and code that throws stays out of prod", async () => {
    const tenant = await server.tenant();
    const guide = readFileSync(join(repositoryRoot, "docs/guides/ship-from-ci.md"), "utf8");
    const [dev, prod] = await Promise.all(
      guide
        .match(/(?<=\$\(sless )keys create [^)]*/g)
        .map(async (command) => (await runSless(command.split(" "), tenant.variables)).stdout.trim()),
    );
    const terraform = exampleWorkspace(tenant, "terraform", "ship-from-ci");
    const ship = async (stage: string, key: string) => {
      const { exitCode, stdout, stderr } = await Bun.$`${terraform.directory}/ship.sh ${stage}`
        .env({
          ...terraform.environment,
          SLESS_API_TOKEN: key,
          TF_VAR_interval: "1m",
          TF_CLI_ARGS: "-no-color",
        })
        .nothrow()
        .quiet();
      const output = `${stderr}${stdout}`.replace(/\s+/g, " ");
      expect(output).not.toContain(key);
      return [exitCode, output];
    };

    expect(await ship("dev", dev)).toEqual([0, expect.stringMatching(/{"stage":"dev","orders":\[]}$/)]);
    expect((await tenant.call("/orders-dev")).status).toBe(401);
    expect(await ship("prod", dev)).toEqual([1, expect.stringContaining("limited to orders-dev")]);
    expect(await ship("prod", prod)).toEqual([0, expect.stringMatching(/{"stage":"prod","orders":\[]}$/)]);

    terraform.write({ "code/index.mjs": 'export default { fetch() { throw new Error("no table"); } };' });
    expect(await ship("dev", dev)).toEqual([22, expect.stringContaining("error: 500")]);
    const stop = keepCalling(() => tenant.call("/orders-prod"));
    expect(await ship("prod", prod)).toEqual([
      1,
      expect.stringMatching(/takes 10% of the calls.*was taken back.*no table/),
    ]);
    await stop();
    expect((await tenant.api("GET /functions/orders-prod")).body.traffic).toEqual({ 1: 100 });
  });
});
