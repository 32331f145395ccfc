import { beforeAll, expect, test } from "bun:test";
import { workspaceFor } from "#test/scenario.ts";
import { describeWith } from "#test/tools.ts";
import { NODE, resource, returning } from "./sless-hcl.ts";

const valid = {
  function: { runtime: "python3.11", source_dir: "code" },
  service: { runtime: "nodejs20", code_path: "code.zip", source_dir: "" },
  trigger: { type: "http", function_ref: "f", schedule: "" },
  job: { function_ref: "f", env_vars: {} },
};

const cases = [
  ["error", "function", { name: "x".repeat(51) }, "at most 50"],
  ["error", "function", { runtime: "cobol" }, "nodejs20"],
  ["error", "function", { code_path: "code.zip" }, "only one of source_dir and code_path"],
  ["error", "function", { replicas: 101 }, "at most 100"],
  ["error", "function", { handler_style: "fetch" }, 'python has no style "fetch"'],
  ["error", "service", { handler_style: "asgi" }, 'nodejs has no style "asgi"'],
  ["error", "service", { memory_mb: 1 }, "at least 32"],
  ["error", "service", { env_vars: { A: "" }, secret_env_vars: { A: "x" } }, "in secret_env_vars too"],
  ["error", "trigger", { type: "cron" }, "Missing schedule"],
  ["error", "trigger", { type: "cron", schedule: "61 * * * *" }, "the minute must be from 0 to 59"],
  ["error", "trigger", { type: "queue" }, "Missing queue"],
  ["error", "trigger", { type: "queue", queue: "a/b" }, "letters, digits"],
  ["error", "trigger", { max_retries: 1 }, "only for a queue trigger"],
  ["error", "job", { function_ref: null }, "Nothing to run"],
  ["error", "job", { runtime: "nodejs" }, "Unexpected runtime"],
  ["error", "job", { env_vars: { A: "a" } }, "Unexpected env_vars"],
  ["error", "job", { handler_style: "lambda" }, "Unexpected handler_style"],
  ["error", "job", { build_command: "" }, "Unexpected build_command"],
  ["error", "job", { memory_mb: 512 }, "Unexpected memory_mb"],
  ["error", "job", { event_json: "{input}" }, "valid JSON"],
  ["error", "job", { run_id: -1 }, "at least 0"],
  ["warning", "job", { timeout_sec: 600 }, "the apply fails after 300s"],
] as const;

const offline = () => workspaceFor({ variables: {}, stored: async () => [] }, "terraform", "sless");

describeWith(["terraform"], "the sless provider, with nothing to connect to", () => {
  let diagnostics = [];

  beforeAll(async () => {
    const terraform = offline();
    const add = (type: string, label: string, attributes: object) => {
      const resource = { [`sless_${type}`]: { [label]: { name: "it", ...valid[type], ...attributes } } };
      terraform.write({ [`${label}.tf.json`]: JSON.stringify({ resource }) });
    };
    for (const [index, [, type, attributes]] of cases.entries()) add(type, `case${index}`, attributes);
    for (const type of Object.keys(valid)) add(type, `valid_${type}`, {});
    ({ diagnostics } = JSON.parse((await terraform.start("validate", "-json").finished).stdout));
  });

  const about = (label: string) =>
    diagnostics
      .filter(({ range }) => range?.filename.startsWith(label))
      .map(({ severity, summary, detail }) => [severity, `${summary}: ${detail}`]);

  test("what is valid draws no remark", () => expect(about("valid")).toEqual([]));

  for (const [index, [severity, type, attributes, remark]] of cases.entries()) {
    test(`${type} with ${JSON.stringify(attributes)} draws one ${severity}`, () => {
      expect(about(`case${index}.`)).toEqual([[severity, expect.stringContaining(remark)]]);
    });
  }

  test("a missing or malformed setting is named", async () => {
    const terraform = offline();
    terraform.write({ "main.tf": resource("function", "it", NODE) });
    expect(await terraform.fail("plan")).toContain("Set endpoint, or SLESS_ENDPOINT");
    terraform.environment.SLESS_ENDPOINT = "localhost";
    expect(await terraform.fail("plan")).toContain("Invalid SLESS_ENDPOINT");
    terraform.environment.SLESS_ENDPOINT = "http://127.0.0.1:1";
    expect(await terraform.fail("plan")).toContain("Set token, or SLESS_API_TOKEN");
  });

  test("settings that are not known yet plan with no call, and code is still checked", async () => {
    const terraform = offline();
    terraform.write({
      "provider.tf":
        'resource "terraform_data" "later" {}\nprovider "sless" { endpoint = terraform_data.later.id }',
      "main.tf": resource("job", "it", NODE, "run_id = 1"),
      ...returning("1"),
    });
    await terraform.succeed("plan");
    terraform.write({ "main.tf": resource("function", "it", 'runtime = "nodejs"') });
    expect(await terraform.fail("plan")).toContain("Give one of source_dir and code_path");
  });
});
