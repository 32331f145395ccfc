import { expect, test } from "bun:test";
import { Postgres, postgresTools } from "#test/postgres.ts";
import { scenario } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { helloScenario } from "#test/sless-hello.ts";
import { terraformTools } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";

const server = sharedServer();

for (const tool of terraformTools) {
  describeWith([tool, "python3"], `sless-hello under ${tool}, installed by init`, () => {
    test("answers, sums, is switched off in place, runs again, imports and leaves nothing", async () => {
      const tenant = await server.tenant();
      await helloScenario({
        endpoint: server.url,
        token: tenant.token,
        tool,
        schedule: "@every 1s",
        // One tool gets the mirror of `sless up`, and the other the one that a cluster's test gets.
        cliConfig: tool === "tofu" ? undefined : tenant.variables.TF_CLI_CONFIG_FILE,
        stored: () => tenant.stored(),
      });
    });
  });
}

describeWith(["terraform", ...postgresTools], "sless-postgres", () => {
  test("the service reads one row for each run, and no log shows the token or the password", async () => {
    const postgres = await Postgres.start();
    await using _ = { [Symbol.asyncDispose]: () => postgres.stop() };
    const tenant = await server.tenant();
    const dsn = await postgres.createDatabase();
    const secrets = [tenant.token, postgres.password, encodeURIComponent(postgres.password)];
    const hasRuns = (runs: number[]) => async (terraform, log: string) => {
      const notes = await (await fetch(terraform.output("url"))).json();
      expect(notes).toEqual(runs.map((id) => ({ id, text: `Written by run ${id}` })));
      expect(terraform.output("job_message")).toBe(`{"inserted":${runs.length}}`);
      expect(secrets.filter((secret) => (log + server.log).includes(secret))).toEqual([]);
    };

    await scenario(
      { variables: { ...tenant.variables, TF_VAR_dsn: dsn, TF_LOG: "trace" }, stored: () => tenant.stored() },
      {
        example: "sless-postgres",
        steps: [
          { check: hasRuns([1]), says: ["[TRACE]"] },
          {
            files: { "terraform.tfvars": "run_id = 2" },
            actions: { "sless_job.migrate": "update" },
            check: hasRuns([1, 2]),
          },
        ],
        notImported: ["secret_env_vars"],
      },
    );
  });
});
