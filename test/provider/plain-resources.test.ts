import { expect, test } from "bun:test";
import { Environments, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { writeZip } from "#bundle/index.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { bundleOfTree, keepCalling, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import {
  answering,
  MISSING_DEPENDENCY,
  NODE_BUILDER,
  nodeEnvironment,
  plain,
  WITH_DEPENDENCY,
} from "./hcl.ts";

const server = sharedServer();

describeWith(["terraform"], "the plain resources", () => {
  test("an Environment and a source Package apply together; a failed build leaves the old code able to start", async () => {
    const tenant = await server.tenant();
    const hcl = plain({ environment: NODE_BUILDER });
    let stopCalling: () => Promise<string[]>;
    let built: string | undefined;
    const version = async () =>
      (await tenant.store.get(Packages, tenant.key("it")))?.metadata.resourceVersion;
    await scenario(tenant, {
      steps: [
        {
          hcl,
          files: WITH_DEPENDENCY,
          async check({ resources }) {
            expect(resources["fission_package.it"]).toMatchObject({ build: true, build_status: "succeeded" });
            expect((await tenant.api("GET /functions/it")).body.managed_by).toBe("terraform");
            built = await version();
          },
        },
        {
          files: { "code/package.json": MISSING_DEPENDENCY },
          fails: true,
          says: ["The build failed", "is-number@999.0.0"],
          // The first call of all, and so a cold start.
          check: async () => expect([await tenant.text("/it"), await version()]).toEqual(["true", built]),
        },
        {
          files: { ...WITH_DEPENDENCY, "code/index.js": answering("new") },
          before: () => {
            stopCalling = keepCalling(() => tenant.call("/it"));
          },
          actions: { "fission_package.it": "update" },
          async check() {
            expect(await tenant.text("/it")).toBe("new");
            expect(await stopCalling()).toEqual(["200 new", "200 true"]);
            built = await version();
          },
        },
        { actions: {}, check: async () => expect(await version()).toBe(built) },
      ],
    });
  });

  test("dependencies without a builder are warned of, and built once there is one", async () => {
    const tenant = await server.tenant();
    await scenario(tenant, {
      steps: [
        { hcl: plain(), files: WITH_DEPENDENCY, says: ["The dependencies are not installed"] },
        {
          hcl: plain({ environment: NODE_BUILDER }),
          before: (terraform) => terraform.apply(),
          check: async () => expect(await tenant.text("/it")).toBe("true"),
        },
      ],
    });
  });

  test("a run that is killed during a build leaves a Package that the next one takes up", async () => {
    const tenant = await server.tenant();
    const slow = { ...WITH_DEPENDENCY, "code/package.json": '{"scripts": {"install": "sleep 2"}}' };
    async function before(terraform) {
      const apply = terraform.start("apply", "-auto-approve");
      await eventually(async () => expect(await tenant.stored()).toContain("packages/it"));
      process.kill(-apply.pid, "SIGKILL");
      await apply.finished;
    }
    const hcl = `${nodeEnvironment(NODE_BUILDER)}\nresource "fission_package" "it" {\n name = "it"\n environment = "node"\n source_dir = "code"\n}`;
    await scenario(tenant, { steps: [{ hcl: nodeEnvironment(NODE_BUILDER) }, { hcl, files: slow, before }] });
  });

  test("a build with no builder is an error that says so", async () => {
    const hcl = plain({ pkg: 'source_dir = "code"\nbuild_command = "build"' });
    await scenario(await server.tenant(), {
      steps: [{ hcl, files: WITH_DEPENDENCY, fails: true, says: ["has no builder"] }],
    });
  });

  test("resources that name each other by literal strings converge in one apply", async () => {
    const tenant = await server.tenant();
    const late = 'resource "terraform_data" "late" {\n provisioner "local-exec" { command = "sleep 1" }\n}';
    const hcl = plain({ environment: `${NODE_BUILDER}\ndepends_on = [terraform_data.late]` })
      .replaceAll("fission_environment.node.name", '"node"')
      .replace(/fission_\w+\.it\.name/g, '"it"');
    const check = async () => expect(await tenant.text("/it")).toBe("true");
    await scenario(tenant, { steps: [{ hcl: hcl + late, files: WITH_DEPENDENCY, check }] });
  });

  test("a zip, however it was wrapped, is the same code as its directory, and one file works alone", async () => {
    const tenant = await server.tenant();
    const zip = await writeZip(
      bundleOfTree({ "wrap/index.js": answering("zipped"), "__MACOSX/wrap/._index.js": "junk" }).files,
    );
    const answers = (text: string) => async () => expect(await tenant.text("/it")).toBe(text);
    await scenario(tenant, {
      steps: [
        {
          hcl: plain({ pkg: 'code_path = "code.zip"' }),
          files: { "code.zip": zip },
          check: answers("zipped"),
        },
        {
          hcl: plain(),
          files: { "code/index.js": answering("zipped") },
          says: [/\+ source_dir/],
          check: (_, output) => expect(output).not.toContain("source_hash"),
        },
        {
          hcl: plain({ pkg: 'code_path = "one.js"' }),
          files: { "one.js": answering("alone") },
          check: answers("alone"),
        },
      ],
    });
  });

  test("a Package that holds one bare file imports, with source_dir holding that file, to an empty plan", async () => {
    const tenant = await server.tenant();
    const deployment = { type: "literal", literal: btoa(answering("bare")) } as const;
    await tenant.store.create(Packages, {
      metadata: tenant.key("bare"),
      spec: { environment: tenant.key("node"), deployment },
    });
    const terraform = workspaceFor(tenant);
    terraform.write({
      "main.tf":
        'resource "fission_package" "it" {\n name = "bare"\n environment = "node"\n source_dir = "code"\n}',
      "code/hello.js": answering("bare"),
    });
    await terraform.succeed("import", "fission_package.it", `${tenant.namespace}/bare`);
    await terraform.expectEmptyPlan();
  });

  test("code replaced elsewhere shows as drift; another writer's label and stamp do not, and stay", async () => {
    const tenant = await server.tenant();
    const key = tenant.key("it");
    await scenario(tenant, {
      notImported: ["labels"],
      steps: [
        { hcl: plain({ fn: 'labels = { ours = "1" }' }), files: { "code/index.js": answering("ours") } },
        {
          before: () =>
            modify(tenant.store, Functions, key, ({ metadata, spec }) => {
              metadata.labels.theirs = "1";
              spec.package.packageref.resourceversion = "1";
            }),
          actions: {},
        },
        {
          hcl: plain({ fn: "function_timeout = 5" }),
          before: () =>
            modify(tenant.store, Packages, key, ({ spec }) => {
              spec.deployment.literal = btoa(answering("theirs"));
            }),
          actions: { "fission_package.it": "update", "fission_function.it": "update" },
          async check() {
            expect(await tenant.text("/it")).toBe("ours");
            expect((await tenant.store.get(Functions, key))?.metadata.labels).toEqual({ theirs: "1" });
          },
        },
      ],
    });
  });

  test("an empty string means unset, an equal quantity is no change, and a foreign namespace is ignored", async () => {
    const tenant = await server.tenant();
    const hcl = (memory: string) =>
      plain({
        environment: `namespace = "default"\nmax_memory = "${memory}"`,
        pkg: 'source_dir = "code"\ncode_path = ""\nbuild_command = ""',
        trigger: 'url = "/it"\nprefix = ""',
      });
    await scenario(tenant, {
      notImported: ["prefix", "build_command"],
      steps: [
        {
          hcl: hcl("512Mi"),
          files: { "code/index.js": answering("hi") },
          says: ["The namespace is ignored"],
        },
        { hcl: hcl("0.5Gi"), actions: {}, check: async () => expect(await tenant.text("/it")).toBe("hi") },
      ],
    });
  });

  test("a route moves from one trigger to another in one apply", async () => {
    const tenant = await server.tenant();
    const moved = plain().replace(
      /"fission_http_trigger" "it" \{\s+name += "it"/,
      '"fission_http_trigger" "heir" {\n name = "heir"',
    );
    const check = async () => expect(await tenant.text("/it")).toBe("hi");
    await scenario(tenant, {
      steps: [
        { hcl: plain(), files: { "code/index.js": answering("hi") } },
        { hcl: moved, check },
      ],
    });
  });

  test("an object that exists already is not taken over, and what a tenant may not have is named", async () => {
    const tenant = await server.tenant();
    await tenant.store.create(Environments, {
      metadata: tenant.key("node"),
      spec: { version: 3, runtime: { image: "ghcr.io/fission/node-env" } },
    });
    const foreign = nodeEnvironment()
      .replace('"node"\n', '"other"\n')
      .replace("ghcr.io/fission", "example.test");
    await scenario(tenant, {
      steps: [
        { hcl: nodeEnvironment(), fails: true, says: [`import it as ${tenant.namespace}/node`] },
        {
          hcl: foreign,
          fails: true,
          says: ["spec.runtime.image: the image example.test/node-env is not one of"],
        },
      ],
    });
  });
});
