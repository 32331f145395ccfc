import { beforeAll, expect, test } from "bun:test";
import { workspaceFor } from "#test/scenario.ts";
import { describeWith } from "#test/tools.ts";

const valid = {
  environment: { image: "x" },
  package: { environment: "e", source_dir: "code" },
  function: { environment: "e", package_name: "p", entrypoint: "main" },
  http_trigger: { function: "f", url: "/a" },
  time_trigger: { function: "f", cron: "@daily" },
  mqt: { function: "f", topic: "t", mq_type: "kafka" },
  watch_trigger: { function: "f", type: "pod" },
  canary: { trigger: "t", new_function: "a", old_function: "b" },
  simple_function: { runtime: "python", code_dir: "code" },
  secret: { data: {} },
};

const cases = [
  ["error", "environment", { name: "Not_A_Name" }, "lower-case letters"],
  ["error", "environment", { labels: { "a b": "c" } }, "not a label key"],
  ["error", "environment", { max_memory: "256 MB" }, "not a quantity"],
  ["error", "environment", { max_memory: "256" }, "less than one megabyte"],
  ["error", "environment", { min_cpu: "2", max_cpu: "500m" }, "min_cpu must be at most max_cpu"],
  ["error", "environment", { version: 1, builder_image: "b" }, "needs version 2 or 3"],
  ["error", "environment", { timeouts: { create: "soon" } }, "not a duration"],
  ["warning", "environment", { version: 2, poolsize: 5 }, "poolsize is ignored"],
  ["error", "package", { code_path: "code.zip" }, "only one of source_dir and code_path"],
  ["error", "function", { package_name: null }, "Missing package_name"],
  ["error", "function", { image: "i" }, "Unexpected image"],
  ["error", "function", { executor_type: "newdeploy", min_scale: 2 }, "max_scale must be at least"],
  ["error", "function", { executor_type: "lambda" }, "poolmgr"],
  ["warning", "function", { max_scale: 5 }, "max_scale is ignored"],
  ["warning", "function", { max_memory: "1Gi" }, "from the Environment"],
  ["warning", "function", { specialization_timeout: 30 }, "raises it to 120"],
  ["error", "http_trigger", { prefix: "/b" }, "exactly one of url and prefix"],
  ["error", "http_trigger", { function: null }, "exactly one of function and function_weights"],
  ["error", "http_trigger", { function: null, function_weights: { a: 50, b: 40 } }, "add up to 100"],
  ["error", "http_trigger", { url: "hello" }, 'must start with "/"'],
  ["error", "http_trigger", { url: "/{a:(b|c)}" }, "capturing group"],
  ["error", "http_trigger", { methods: ["get"] }, "GET"],
  ["warning", "http_trigger", { host: "example.test" }, "host is ignored"],
  ["error", "time_trigger", { cron: "61 * * * *" }, "the minute must be from 0 to 59"],
  ["warning", "time_trigger", { cron: "0 0 31 2 *" }, "never runs"],
  ["error", "time_trigger", { subpath: "/../x" }, '".."'],
  ["error", "mqt", { mq_type: "redis", mq_kind: "fission" }, "reads only Kafka"],
  ["warning", "mqt", { mq_kind: "fission", polling_interval: 1 }, "polling_interval is ignored"],
  ["error", "watch_trigger", { type: "node" }, "not one of pod"],
  ["warning", "watch_trigger", { label_selector: { a: "b" } }, "label_selector is ignored"],
  ["error", "canary", { old_function: "a" }, "must differ"],
  ["error", "simple_function", { name: "x".repeat(51) }, "at most 50"],
  ["error", "simple_function", { runtime: "cobol" }, "nodejs"],
  ["error", "simple_function", { env_vars: { "1A": "" } }, "not starting with a digit"],
  [
    "error",
    "simple_function",
    { env_vars: { A: "" }, secret_env_vars: { A: "x" } },
    "in secret_env_vars too",
  ],
  ["error", "simple_function", { runtime: "go", handler_style: "lambda" }, 'go has no style "lambda"'],
  ["error", "simple_function", { url: "/{id}/*" }, "both a {variable} and /*"],
  ["error", "simple_function", { url: "/x", methods: ["*", "GET"] }, '"*" alone'],
  ["error", "simple_function", { build_env_vars: { "1A": "" } }, "not starting with a digit"],
  ["error", "simple_function", { runtime: "php", build_command: "make" }, "Unexpected build_command"],
  ["error", "simple_function", { runtime: "go", build_env_vars: { A: "a" } }, "Unexpected build_env_vars"],
  ["error", "secret", { data: { "../a": "value" } }, "not a file name"],
] as const;

describeWith(["terraform"], "validation, with nothing to connect to", () => {
  let diagnostics = [];

  beforeAll(async () => {
    const terraform = workspaceFor({ variables: {}, stored: async () => [] });
    const file = (type: string, label: string, attributes: object) => [
      `${label}.tf.json`,
      JSON.stringify({
        resource: { [`fission_${type}`]: { [label]: { name: "it", ...valid[type], ...attributes } } },
      }),
    ];
    terraform.write(
      Object.fromEntries(cases.map(([, type, attributes], index) => file(type, `case${index}`, attributes))),
    );
    terraform.write(Object.fromEntries(Object.keys(valid).map((type) => file(type, `valid_${type}`, {}))));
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
});
