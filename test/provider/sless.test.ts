import { afterAll, expect, test } from "bun:test";
import { writeZip } from "#bundle/index.ts";
import { FakeReviewer } from "#test/reviewer.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { bundleOfTree, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { NODE, resource, returning, v1 } from "./sless-hcl.ts";

const reviewer = new FakeReviewer();
const server = sharedServer(reviewer.settings);
afterAll(() => reviewer[Symbol.dispose]());

const provider = "sless";
const zipOf = (tree) => writeZip(bundleOfTree(tree).files);

describeWith(["terraform"], "functions, services and triggers", () => {
  test("drift of settings, code and secrets is planned and undone, and so is a deletion", async () => {
    const tenant = await server.tenant();
    const hcl = (secret: string) =>
      resource("service", "it", NODE, 'env_vars = { A = "a" }', `secret_env_vars = { S = "${secret}" }`);
    const answers = (text: string) => async () => expect(await tenant.text("/it")).toBe(`"${text}"`);
    const drifting = (route: string, body: object) => ({
      async before() {
        await v1(tenant, route, body);
        expect((await v1(tenant, "GET /services/it?wait=30")).phase).toBe("Ready");
      },
      actions: { "sless_service.it": "update" },
      check: answers("a second-secret"),
    });
    await scenario(tenant, {
      provider,
      steps: [
        {
          hcl: hcl("first-secret"),
          files: returning('process.env.A + " " + process.env.S'),
          check: answers("a first-secret"),
        },
        {
          hcl: hcl("second-secret"),
          async check(_, output) {
            await answers("a second-secret")();
            expect(output).not.toMatch(/(first|second)-secret/);
          },
        },
        {
          ...drifting("PATCH /services/it", { env_vars: { A: "b" }, memory_mb: 256 }),
          says: ["256 -> 128", '"b" -> "a"'],
        },
        drifting("PATCH /services/it", { secret_env_vars: { S: "theirs" } }),
        {
          ...drifting(
            "POST /services/it/upload",
            await zipOf({ "handler.js": "exports.handle = () => 1;", "extra.txt": "" }),
          ),
          says: ['- "extra.txt"', '~ "handler.js"'],
        },
        {
          before: () => v1(tenant, "DELETE /services/it"),
          actions: { "sless_service.it": "create" },
          check: answers("a second-secret"),
        },
      ],
      notImported: ["secret_env_vars", "image_ref"],
    });
  });

  test("a failed deploy says why, keeps serving, and stays in the plan until it is mended or taken back", async () => {
    const tenant = await server.tenant();
    const answers = (text: string) => async () => expect(await tenant.text("/it")).toBe(text);
    const broken = { files: returning("1 +* 2"), fails: true, says: ["did not deploy", "handler.js"] };
    await scenario(tenant, {
      provider,
      steps: [
        {
          ...broken,
          hcl:
            resource("function", "it", NODE) +
            resource("trigger", "it", 'type = "http"', "function_ref = sless_function.it.name"),
        },
        { files: returning("1"), check: answers("1") },
        { ...broken, says: ["SyntaxError", "previous version goes on serving"], check: answers("1") },
        { ...broken, says: ['"Failed" -> "Ready"', '~ "handler.js"'], check: answers("1") },
        { files: returning("1"), actions: { "sless_function.it": "update" }, check: answers("1") },
      ],
    });
  });

  test("code is deployed exactly as it is read, and the same files elsewhere are no change", async () => {
    const tenant = await server.tenant();
    const tree = {
      "src/main.js": 'exports.run = () => require("fs").readdirSync(__dirname).sort();',
      "src/.env": "A=1",
    };
    const hcl = (path: string) =>
      resource(
        "service",
        "it",
        'runtime = "nodejs"',
        'entrypoint = "src/main.run"',
        'excludes = ["!.env"]',
        `source_dir = "${path}"`,
      );
    const under = (folder: string) =>
      Object.fromEntries(Object.entries(tree).map(([path, text]) => [`${folder}/${path}`, text]));
    await scenario(tenant, {
      provider,
      steps: [
        {
          hcl: hcl("here"),
          files: under("here"),
          check: async () => expect(await tenant.text("/it")).toBe('[".env","main.js"]'),
        },
        { hcl: hcl("there"), files: under("there"), actions: {} },
      ],
      notImported: ["excludes", "image_ref"],
    });
  });

  test("a trigger may come before its function, and changes its type and target in place", async () => {
    const tenant = await server.tenant();
    const trigger = (...attributes: string[]) => resource("trigger", "it", ...attributes);
    const fn = resource("function", "late", 'runtime = "nodejs"', 'code_path = "code.zip"');
    await scenario(tenant, {
      provider,
      steps: [
        {
          hcl: trigger('type = "http"', 'function_ref = "absent"'),
          says: ["not active yet", "named absent"],
        },
        {
          hcl: fn + trigger('type = "http"', 'function_ref = "late"'),
          files: { "code.zip": await zipOf({ "wrapper/handler.js": "exports.handle = () => 7;" }) },
          actions: { "sless_trigger.it": "update", "sless_function.late": "create" },
          check: async ({ resources }) =>
            expect(await (await fetch(resources["sless_trigger.it"].trigger_url)).text()).toBe("7"),
        },
        {
          hcl: fn + trigger('type = "cron"', 'function_ref = "late"', 'schedule = "0 0 31 2 *"'),
          says: ["never runs"],
          async check({ resources }) {
            expect(resources["sless_trigger.it"].trigger_url).toBeNull();
            expect((await tenant.call("/late")).status).toBe(404);
          },
        },
        { before: () => v1(tenant, "PATCH /triggers/it", { enabled: false }), says: ["false -> true"] },
      ],
    });
  });

  test("what exists is not taken over, and another tenant's token touches nothing", async () => {
    const [tenant, other] = [await server.tenant(), await server.tenant()];
    const terraform = workspaceFor(tenant, "terraform", provider);
    terraform.write({ "main.tf": resource("trigger", "it", 'type = "http"', 'function_ref = "f"') });
    await v1(tenant, "POST /ensure");
    await v1(tenant, "POST /triggers", { name: "it", type: "http", function_ref: "f" });
    expect(await terraform.fail("apply", "-auto-approve")).toContain(`import it as ${tenant.namespace}/it`);
    await terraform.succeed("import", "sless_trigger.it", "it");
    await terraform.expectEmptyPlan();

    terraform.environment.SLESS_API_TOKEN = ` ${other.token}\n`;
    expect(await terraform.fail("destroy", "-auto-approve")).toContain("another tenant's");
    Object.assign(terraform.environment, { SLESS_API_TOKEN: "a-wrong-token", TF_LOG: "trace" });
    const output = await terraform.fail("plan");
    expect(output).toMatch(/Error: .*token/);
    expect(output).not.toContain("a-wrong-token");
  });

  test("a review that could not run is a warning, and a refusal is an error that changes nothing", async () => {
    const tenant = await server.tenant();
    await scenario(tenant, {
      provider,
      steps: [
        {
          hcl: resource("service", "it", NODE),
          files: returning('"OUTAGE"'),
          says: [/Warning: About the service it.*not reviewed/],
        },
        { files: returning('"MINER"'), fails: true, says: ["unsafe"] },
        { files: returning('"OUTAGE"'), actions: {} },
      ],
    });
  });

  test("a create whose answer is lost is not taken for a clash", async () => {
    const tenant = await server.tenant();
    let lost = 0;
    using proxy = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      async fetch(request) {
        const { pathname, search } = new URL(request.url);
        const response = await fetch(server.url + pathname + search, request);
        return response.status === 201 && ++lost ? new Response(null, { status: 502 }) : response;
      },
    });
    await scenario(
      { variables: { ...tenant.variables, SLESS_ENDPOINT: proxy.url.href }, stored: () => tenant.stored() },
      { provider, steps: [{ hcl: resource("function", "it", NODE), files: returning("1") }] },
    );
    expect(lost).toBe(1);
  });
});
