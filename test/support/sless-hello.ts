// What examples/sless-hello must do, whichever driver runs it.
import { expect } from "bun:test";
import { join } from "node:path";
import { RemotePlatform } from "#api/deploy/client.ts";
import { setUpTerraform } from "#app/terraform-setup.ts";
import { eventually } from "./eventually.ts";
import { scratchDirectory } from "./files.ts";
import { scenario } from "./scenario.ts";
import type { Terraform } from "./terraform.ts";

export interface HelloOptions {
  endpoint: string;
  token: string;
  tool?: string;
  /** The scenario waits for it to fire once. */
  schedule: string;
  /** A `terraformrc` by which `init` finds the provider. One is made unless given. */
  cliConfig?: string;
  /** Whatever else a destroy must remove, besides what the API lists. */
  stored?(): Promise<string[]>;
}

const KINDS = ["functions", "services", "triggers", "jobs"];

export async function helloScenario(options: HelloOptions) {
  const { endpoint, token, tool, schedule } = options;
  const platform = new RemotePlatform(endpoint, token);
  const { namespace } = await platform.signIn();
  const get = (path: string) => platform.client.json({ path: `/v1/namespaces/${namespace}/${path}` });
  const listed = async (kind: string) => (await get(kind)).map(({ name }) => `${kind}/${name}`);
  const target = {
    variables: {
      SLESS_ENDPOINT: endpoint,
      SLESS_API_TOKEN: token,
      TF_CLI_CONFIG_FILE: options.cliConfig ?? mirror(options),
      TF_VAR_schedule: schedule,
    },
    stored: async () => [
      ...(await Promise.all(KINDS.map(listed))).flat(),
      ...((await options.stored?.()) ?? []),
    ],
  };

  let urls: string[] = [];
  let job = { job_name: "", start_time: "" };
  let lastFired = "";
  await scenario(target, {
    tool,
    example: "sless-hello",
    steps: [
      {
        async check(terraform) {
          urls = [terraform.output("trigger_url"), terraform.output("service_url")];
          expect(await greeting(terraform)).toEqual([200, '{"message":"Hello, Ada!"}']);
          expect(await (await fetch(terraform.output("service_url"))).json()).toHaveProperty("up_since");
          expect(terraform.output("job_message")).toBe("600");
          job = await get("jobs/sum");
          await eventually(
            async () => expect((await get("triggers/greet-cron")).last_schedule_time).toBeString(),
            90_000,
          );
        },
      },
      {
        files: {
          "terraform.tfvars": "enabled = false",
          "sum/handler.py": 'def handle(event):\n    return {"twice": 2 * sum(event["input"])}\n',
        },
        actions: {
          "sless_trigger.http": "update",
          "sless_trigger.cron": "update",
          "sless_job.sum": "update",
        },
        async check(terraform) {
          expect((await greeting(terraform))[0]).toBe(404);
          expect(await get("jobs/sum")).toMatchObject({
            job_message: "600",
            job_name: job.job_name,
            start_time: job.start_time,
          });
          lastFired = (await get("triggers/greet-cron")).last_schedule_time;
        },
      },
      {
        files: { "terraform.tfvars": "enabled = false\nrun_id = 2" },
        actions: { "sless_job.sum": "update" },
        async check(terraform) {
          expect(terraform.output("job_message")).toBe('{"twice":1200}');
          expect((await get("jobs/sum")).last_run_id).toBe(2);
          expect(await get("triggers/greet-cron")).toMatchObject({
            active: false,
            last_schedule_time: lastFired,
          });
        },
      },
      {
        files: {
          "terraform.tfvars": "run_id = 2",
          "greet/handler.js": "exports.handle = ({ name }) => `Bye, ` + name;\n",
        },
        check: async (terraform) => expect(await greeting(terraform)).toEqual([200, '"Bye, Ada"']),
      },
    ],
  });
  for (const url of urls) await eventually(async () => expect((await fetch(url)).status).toBe(404));
}

async function greeting(terraform: Terraform) {
  const response = await fetch(terraform.output("trigger_url"), { method: "POST", body: '{"name": "Ada"}' });
  return [response.status, await response.text()];
}

function mirror(account: HelloOptions) {
  const directory = scratchDirectory();
  setUpTerraform({ file: (name) => join(directory, name) }, account);
  return join(directory, "terraformrc");
}
