import { expect, test } from "bun:test";
import { Canaries } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { scenario } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { answering, simple } from "./hcl.ts";

const server = sharedServer();
const NOT_RUN = "does not run";

const REMEMBERS_TIMER = `let last = "";
module.exports = async ({ request }) => {
  const timer = request.get("x-fission-timer-name");
  if (timer) last = [timer, request.method, request.url].join(" ");
  return { body: last };
};`;

const timer = (attributes = "") => `${simple()}
resource "fission_time_trigger" "tick" {
  name     = "tick"
  function = fission_simple_function.it.name
  cron     = "@every 1s"
  ${attributes}
}`;

const IDLE_TRIGGERS = `
resource "fission_watch_trigger" "pods" {
  name     = "pods"
  function = fission_simple_function.it.name
  type     = "pod"
}
resource "fission_mqt" "orders" {
  name     = "orders"
  function = fission_simple_function.it.name
  mq_type  = "kafka"
  topic    = "orders"
}`;

const VERSIONS = { "old/index.js": answering("old"), "new/index.js": answering("new") };

const weighted = (toNew: number) => `
${simple('code_dir = "old"', { name: "old" })}
${simple('code_dir = "new"', { name: "new" })}
resource "fission_http_trigger" "split" {
  name = "split"
  url  = "/split"
  function_weights = {
    (fission_simple_function.old.name) = ${100 - toNew}
    (fission_simple_function.new.name) = ${toNew}
  }
}`;

const CANARY = `
resource "fission_canary" "rollout" {
  name             = "rollout"
  trigger          = fission_http_trigger.split.name
  old_function     = fission_simple_function.old.name
  new_function     = fission_simple_function.new.name
  weight_increment = 50
  duration         = "1s"
}`;

async function answersOf({ resources }) {
  const url = resources["fission_http_trigger.split"].invoke_url;
  const answers = Array.from({ length: 40 }, async () => (await fetch(url)).text());
  return [...new Set(await Promise.all(answers))].sort();
}

describeWith(["terraform"], "triggers on one machine", () => {
  test("a time trigger runs and follows an edit; watch and queue triggers warn that they do not", async () => {
    const tenant = await server.tenant();
    const calledAs = (call: string) => eventually(async () => expect(await tenant.text("/it")).toBe(call));
    await scenario(tenant, {
      steps: [
        {
          hcl: timer(),
          files: { "code/index.js": REMEMBERS_TIMER },
          async check(_, output) {
            expect(output).not.toContain(NOT_RUN);
            await calledAs("tick POST /");
          },
        },
        {
          hcl: timer('method = "PUT"\nsubpath = "/sweep"') + IDLE_TRIGGERS,
          says: [`${NOT_RUN} a KubernetesWatchTrigger`, `${NOT_RUN} a MessageQueueTrigger`],
          check: () => calledAs("tick PUT /sweep"),
        },
      ],
    });
  });

  test("a weighted route shares its calls as configured", async () => {
    await scenario(await server.tenant(), {
      steps: [
        {
          hcl: weighted(50),
          files: VERSIONS,
          check: async (terraform) => expect(await answersOf(terraform)).toEqual(["new", "old"]),
        },
        {
          hcl: weighted(0),
          actions: { "fission_http_trigger.split": "update" },
          check: async (terraform) => expect(await answersOf(terraform)).toEqual(["old"]),
        },
      ],
    });
  });

  test("a canary moves all calls to the new function, and the next apply leaves them there", async () => {
    const tenant = await server.tenant();
    await scenario(tenant, {
      steps: [
        {
          hcl: weighted(0) + CANARY,
          files: VERSIONS,
          async check(_, output) {
            expect(output).not.toContain(NOT_RUN);
            await eventually(async () => {
              await tenant.text("/split");
              expect((await tenant.store.get(Canaries, tenant.key("rollout")))?.status?.status).toBe(
                "succeeded",
              );
            });
          },
        },
        {
          async check(terraform) {
            expect(terraform.resources["fission_canary.rollout"].status).toBe("succeeded");
            expect(await answersOf(terraform)).toEqual(["new"]);
          },
        },
      ],
      // The weights from before the rollout are stored nowhere.
      notImported: ["function_weights"],
    });
  });
});
