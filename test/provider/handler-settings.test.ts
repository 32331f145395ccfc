// Handler styles, build settings and routes with `/*`, in both providers.
import { expect, test } from "bun:test";
import { app, BUILD_COMMAND, lambda } from "#test/app.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { answering, simple } from "./hcl.ts";
import { NODE, resource, v1 } from "./sless-hcl.ts";

const server = sharedServer();

const APP = { "code/index.js": app["index.js"] };
const BUILDING = `build_command = ${JSON.stringify(BUILD_COMMAND)}\n build_env_vars = { WORD = "hunter2" }`;

describeWith(["terraform"], "fission_simple_function", () => {
  const IT = "fission_simple_function.it";

  test("the methods follow the url, the style follows the code, and a narrow route is warned of", async () => {
    const tenant = await server.tenant();
    const has = (attributes: object) => (terraform) =>
      expect(terraform.resources[IT]).toMatchObject(attributes);
    const data = `data "fission_simple_function" "it" { name = ${IT}.name }
      output "read" { value = data.fission_simple_function.it }`;
    await scenario(tenant, {
      steps: [
        {
          hcl: simple(),
          files: { "code/index.js": answering("one") },
          check: has({ methods: ["GET"], handler_style: "auto", detected_handler_style: "fission" }),
        },
        {
          files: APP,
          says: ["Warning: About the function it", "use /it/*"],
          check: has({ detected_handler_style: "http" }),
        },
        {
          hcl: simple('url = "/it/*"\n methods = ["PUT"]'),
          check: async () => expect((await tenant.call("/it/a")).status).toBe(405),
        },
        {
          hcl: simple('url = "/it/*"\n handler_style = "http"') + data,
          async check(terraform) {
            expect(await tenant.text("/it/a", { method: "PATCH" })).toBe("PATCH /a unbuilt");
            const expected = { methods: ["*"], invoke_url: `${server.url}/fn/${tenant.namespace}/it` };
            has(expected)(terraform);
            expect(terraform.output("read")).toMatchObject({
              ...expected,
              url: "/it/*",
              handler_style: "http",
            });
          },
        },
      ],
    });
  });

  test('drift of build variables is undone, and "" is a build command of its own', async () => {
    const tenant = await server.tenant();
    const answers = (text: string) => async (_, output: string) => {
      expect(await tenant.text("/it")).toBe(text);
      expect(output).not.toContain("hunter2");
    };
    const command = async () => (await tenant.settled("it")).build_command;
    const drift = (build_env_vars: object) => ({
      before: () => tenant.api("PATCH /functions/it", { build_env_vars }).then(command),
      actions: { [IT]: "update" },
      check: answers("GET / 7"),
    });
    await scenario(tenant, {
      steps: [
        { hcl: simple(BUILDING), files: APP, check: answers("GET / 7") },
        drift({ WORD: "theirs" }),
        drift({ WORD: null }),
        { hcl: simple(), check: async () => expect(await command()).toBeNull() },
        { hcl: simple('build_command = ""'), check: async () => expect(await command()).toBe("") },
      ],
    });
  });

  test("two urls with /* clash at plan, and one that is not known yet gets its methods at apply", async () => {
    const terraform = workspaceFor(await server.tenant());
    const rival = simple('url = "/x/*"\n methods = ["PUT"]', { name: "rival" });
    terraform.write({ ...APP, "main.tf": simple('url = "/x/*"') + rival });
    expect(await terraform.fail("plan")).toContain("Duplicate route");

    const later = 'resource "terraform_data" "later" { input = "/x/*" }';
    terraform.write({ "main.tf": simple("url = terraform_data.later.output") + later });
    await terraform.apply();
    expect(terraform.resources[IT].methods).toEqual(["*"]);
    await terraform.expectEmptyPlan();
  });
});

describeWith(["terraform"], "the sless resources", () => {
  const provider = "sless";

  test("an app is built with its variables, whose drift is undone, and the settings can be taken away", async () => {
    const tenant = await server.tenant();
    const answers = (text: string) => async (terraform, output: string) => {
      expect(await tenant.text("/it/a")).toBe(text);
      expect(terraform.resources["sless_service.it"]).toMatchObject({
        entrypoint: null,
        detected_handler_style: "http",
      });
      expect(output).not.toContain("hunter2");
    };
    await scenario(tenant, {
      provider,
      steps: [
        {
          hcl: resource("service", "it", NODE, BUILDING, 'handler_style = "http"'),
          files: APP,
          check: answers("GET /a 7"),
        },
        {
          async before() {
            await v1(tenant, "PATCH /services/it", { build_env_vars: { WORD: "theirs" } });
            expect((await v1(tenant, "GET /services/it?wait=30")).phase).toBe("Ready");
          },
          actions: { "sless_service.it": "update" },
          check: answers("GET /a 7"),
        },
        { hcl: resource("service", "it", NODE), check: answers("GET /a unbuilt") },
      ],
    });
  });

  test("the deploy's warnings are Terraform's, for a job too", async () => {
    const entrypoint = 'entrypoint = "handler.handler"';
    await scenario(await server.tenant(), {
      provider,
      steps: [
        {
          hcl:
            resource("function", "f", NODE, entrypoint) +
            resource("job", "j", NODE, entrypoint, "run_id = 1"),
          files: { "code/handler.js": lambda["handler.js"] },
          says: ["Warning: About the function f", "Warning: About the job j", "handler_style"],
        },
      ],
    });
  });
});
