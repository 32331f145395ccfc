import { expect, test } from "bun:test";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Environments, Functions, HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { keepCalling, Server, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { answering, MISSING_DEPENDENCY, simple, WITH_DEPENDENCY } from "./hcl.ts";

const server = sharedServer();
const IT = "fission_simple_function.it";

describeWith(["terraform"], "fission_simple_function", () => {
  test("a redeploy under load fails no call, and every later call gets the new code", async () => {
    const tenant = await server.tenant();
    let stopCalling: () => Promise<string[]>;
    await scenario(tenant, {
      steps: [
        { hcl: simple(), files: { "code/index.js": answering("one"), "code/other.txt": "same" } },
        {
          files: { "code/index.js": answering("two") },
          before: () => {
            stopCalling = keepCalling(() => tenant.call("/it"));
          },
          says: [/~ "index.js" += /],
          async check(_, output) {
            const later = await Promise.all(Array.from({ length: 20 }, () => tenant.text("/it")));
            expect(new Set(later)).toEqual(new Set(["two"]));
            expect(await stopCalling()).toEqual(["200 one", "200 two"]);
            expect(output).not.toContain("other.txt");
          },
        },
      ],
    });
  });

  test("each kind of broken code fails the apply with its cause, while the previous version answers", async () => {
    const tenant = await server.tenant();
    let stopCalling: () => Promise<string[]>;
    let stored: string[];
    await scenario(tenant, {
      steps: [
        {
          hcl: simple(),
          files: { "code/index.js": answering("good") },
          async check() {
            stored = await tenant.stored();
            stopCalling = keepCalling(() => tenant.call("/it"));
          },
        },
        {
          files: { "code/index.js": "const a = 1;\nconst b = (;\n" },
          fails: true,
          says: [/index\.js, line 2: SyntaxError/],
        },
        {
          hcl: simple('entrypoint = "index.nope"'),
          files: { "code/index.js": "exports.run = () => 1;" },
          fails: true,
          says: ["nope", "run"],
        },
        {
          hcl: simple(),
          files: { "code/index.js": 'require("left-out");' },
          fails: true,
          says: ["left-out", "package.json"],
        },
        {
          files: { ...WITH_DEPENDENCY, "code/package.json": MISSING_DEPENDENCY },
          fails: true,
          says: ["The build failed", "is-number@999.0.0"],
        },
        {
          files: WITH_DEPENDENCY,
          async before() {
            expect(await stopCalling()).toEqual(["200 good"]);
            expect(await tenant.stored()).toEqual(stored);
          },
          actions: { [IT]: "update" },
          check: async () => expect(await tenant.text("/it")).toBe("true"),
        },
      ],
    });
  });

  test("a first deploy that fails leaves nothing behind", async () => {
    const tenant = await server.tenant();
    const check = async () => expect(await tenant.stored()).toEqual([]);
    await scenario(tenant, {
      steps: [{ hcl: simple(), files: { "code/index.js": "}" }, fails: true, check }],
    });
  });

  test("a secret's new value reaches the next call, and is shown nowhere", async () => {
    const tenant = await server.tenant();
    const step = (secret: string) => ({
      hcl: simple(`env_vars = { PLAIN = "a \\"b\\" $c" }\nsecret_env_vars = { KEY = "${secret}" }`),
      async check(_, output) {
        expect(await tenant.text("/it")).toBe(`a "b" $c ${secret}`);
        const described = JSON.stringify(await tenant.platform.describe(tenant.key("it")));
        for (const text of [output, described, server.log]) expect(text).not.toContain("hunter");
      },
    });
    const files = {
      "code/index.js":
        'const text = process.env.PLAIN + " " + process.env.KEY;\nmodule.exports = () => text;',
    };
    await scenario(tenant, {
      steps: [{ ...step("hunter-one"), files }, step("hunter-two")],
      notImported: ["secret_env_vars"],
    });
  });

  test("whatever is changed or removed elsewhere is planned again, and restored", async () => {
    const tenant = await server.tenant();
    const restored = (action: string, before: () => unknown) => ({
      before,
      actions: { [IT]: action },
      check: async () => expect(await tenant.text("/it")).toBe("ours"),
    });
    await scenario(tenant, {
      steps: [
        { hcl: simple(), files: { "code/index.js": answering("ours") } },
        restored("update", () =>
          tenant.deploy(
            "it",
            { "index.js": answering("theirs") },
            { route: { url: "/it", methods: ["GET"] } },
          ),
        ),
        restored("update", () => tenant.store.delete(HttpTriggers, tenant.key("it-route"))),
        restored("update", async () => {
          const { spec } = await tenant.store.get(Functions, tenant.key("it"));
          await tenant.store.delete(Environments, spec.environment);
        }),
        restored("create", () => tenant.store.delete(Functions, tenant.key("it"))),
      ],
    });
  });

  test("settings change in place, without a new version", async () => {
    const tenant = await server.tenant();
    const packages = async () => (await tenant.stored()).filter((name) => name.startsWith("packages/"));
    await scenario(tenant, {
      steps: [
        {
          hcl: simple('entrypoint = ""\nlabels = { team = "a", gone = "soon" }'),
          files: { "code/index.js": answering("hi") },
        },
        {
          hcl: simple(`url = "/moved/{id}"
            methods = ["POST", "GET"]
            private = true
            timeout_sec = 5
            min_scale = 1
            max_scale = 2
            schedule = "0 0 31 2 *"
            ttl = 3600
            labels = { team = "b" }`),
          says: ["never runs"],
          async check() {
            expect(await packages()).toEqual(["packages/it-pkg"]);
            expect((await tenant.call("/it")).status).toBe(404);
            expect((await tenant.call("/moved/1")).status).toBe(401);
            expect(await tenant.text("/moved/1", { method: "POST", headers: tenant.authorization })).toBe(
              "hi",
            );
            expect((await tenant.store.get(Functions, tenant.key("it")))?.metadata.labels).toEqual({
              team: "b",
            });
          },
        },
      ],
    });
  });

  test("once its ttl ends it is removed, and planned again", async () => {
    const tenant = await server.tenant();
    const terraform = workspaceFor(tenant);
    terraform.write({ "main.tf": simple("ttl = 1"), "code/index.js": answering("brief") });
    await terraform.apply();
    await eventually(async () => expect(await tenant.stored()).toEqual([]));
    expect((await terraform.savePlan()).changes[0].change.actions).toEqual(["create"]);
  });

  test("the same tree elsewhere, or with litter in it, is no change; CRLF and a BOM are, and still run", async () => {
    const tenant = await server.tenant();
    const source =
      'const fs = require("fs");\nmodule.exports = () => ({ own: fs.readFileSync(__filename, "utf8"), all: fs.readdirSync(__dirname) });\n';
    const windows = `\uFEFF${source.replaceAll("\n", "\r\n")}`;
    const litter = [".git/HEAD", ".terraform/x", "terraform.tfstate", ".env", "__pycache__/a.pyc"];
    await scenario(tenant, {
      steps: [
        { hcl: simple(), files: { "code/index.js": source } },
        {
          hcl: simple('code_dir = "~/elsewhere"'),
          files: Object.fromEntries(litter.map((path) => [`elsewhere/${path}`, "litter"])),
          before({ directory }) {
            cpSync(join(directory, "code"), join(directory, "elsewhere"), { recursive: true });
            rmSync(join(directory, "code"), { recursive: true });
          },
          actions: {},
        },
        {
          files: { "elsewhere/index.js": windows },
          says: [/~ "index.js"/],
          check: async () =>
            expect(await (await tenant.call("/it")).json()).toEqual({
              own: windows,
              all: ["index.js", "sless_adapter.mjs"],
            }),
        },
      ],
    });
  });

  test("a directory that the same apply writes needs only that apply", async () => {
    const tenant = await server.tenant();
    const generating = (text: string) => ({
      hcl: `resource "terraform_data" "code" {
          input            = "generated"
          triggers_replace = "${text}"
          provisioner "local-exec" { command = "mkdir -p generated && echo 'module.exports = () => \\"${text}\\"' > generated/index.js" }
        }
        ${simple("code_dir = terraform_data.code.output")}
        ${simple(`code_dir = "generated"\ndepends_on = [terraform_data.code]\ncode_hash = "${text}"`, { name: "literal" })}`,
      says: [/source_hash += ("\w+" -> )?\(known after apply\)/],
      check: async () =>
        expect([await tenant.text("/it"), await tenant.text("/literal")]).toEqual([text, text]),
    });
    await scenario(tenant, {
      steps: [generating("one"), generating("two")],
      notImported: ["code_hash", "code_dir"],
    });
  });

  test("300 KiB that do not compress go through archive storage", async () => {
    const tenant = await server.tenant();
    const noise = crypto.getRandomValues(new Uint8Array(300 * 1024));
    const files = {
      "code/noise": noise,
      "code/index.js": 'module.exports = () => String(require("fs").statSync(__dirname + "/noise").size);',
    };
    const archives = () => [...new Bun.Glob(`archives/${tenant.namespace}/*`).scanSync(server.dataDirectory)];
    const check = async () => expect([await tenant.text("/it"), archives().length]).toEqual(["307200", 1]);
    await scenario(tenant, { steps: [{ hcl: simple(), files, check }] });
    await eventually(() => expect(archives()).toEqual([]));
  });

  test("Ctrl-C during a build stops it, and the next apply converges with nothing orphaned", async () => {
    const tenant = await server.tenant();
    const endless = JSON.stringify({ scripts: { install: "sleep 300" } });
    await scenario(tenant, {
      steps: [
        {
          hcl: simple(),
          files: { "code/index.js": answering("done"), "code/package.json": endless },
          async before(terraform) {
            const apply = terraform.start("apply", "-auto-approve");
            await eventually(async () => expect(await tenant.stored()).toContain("packages/it-pkg"));
            process.kill(-apply.pid, "SIGINT");
            expect((await apply.finished).status).toBe(1);
            await eventually(async () => expect(await tenant.stored()).toEqual([]));
            terraform.write({ "code/package.json": "{}" });
          },
          check: async () => expect(await tenant.text("/it")).toBe("done"),
        },
      ],
    });
  });

  test("a server that dies during an apply of many leaves nothing that the next apply trips over", async () => {
    await using own = await new Server().start();
    const tenant = await own.tenant();
    const names = [..."abcdefghijkl"];
    async function before(terraform) {
      const apply = terraform.start("apply", "-auto-approve");
      await eventually(async () => expect((await tenant.stored()).join()).toContain("httptriggers/"));
      await own.stop("SIGKILL");
      await apply.finished;
      await own.start();
    }
    const hcl = names.map((name) => simple("", { name })).join("");
    await scenario(tenant, { steps: [{ hcl, files: { "code/index.js": answering("up") }, before }] });
  });

  test("another tenant's token changes nothing of that tenant's", async () => {
    const [owner, other] = [await server.tenant(), await server.tenant()];
    await other.deploy("it", { "index.js": answering("other") });
    const terraform = workspaceFor(owner);
    terraform.write({ "main.tf": simple(), "code/index.js": answering("owner") });
    await terraform.apply();
    terraform.environment.FISSION_TOKEN = other.token;
    expect(await terraform.fail("destroy", "-auto-approve", "-refresh=false")).toContain(
      "The token is another tenant's",
    );
    expect([await owner.text("/it"), await other.text("/it")]).toEqual(["owner", "other"]);
  });

  test("a name or a route that something else holds is refused, and its holder named", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("first", { "index.js": answering("first") });
    const files = { "code/index.js": answering("second") };
    await scenario(tenant, {
      steps: [
        {
          hcl: simple("", { name: "first" }).replace("/first", "/free"),
          files,
          fails: true,
          says: ["already exists", "import"],
        },
        {
          hcl: simple('url = "/first"'),
          fails: true,
          says: [/GET \/first is already served by the trigger \S+first-route/],
        },
        {
          hcl: simple('url = "/a"') + simple('url = "/a"', { name: "twin" }),
          fails: true,
          says: ["Duplicate route"],
        },
        {
          hcl: simple('url = "/first"\nmethods = ["PUT"]'),
          check: async () => expect(await tenant.text("/first", { method: "PUT" })).toBe("second"),
        },
      ],
    });
    expect(await tenant.text("/first")).toBe("first");
  });
});

describeWith(["terraform", "python3"], "fission_simple_function in Python", () => {
  test("dependencies are installed, and each kind of broken code is told apart", async () => {
    const tenant = await server.tenant();
    const python = (attributes = "") => simple(attributes, { runtime: "python3.11" });
    const stillGood = async () => {
      const response = await tenant.call("/it");
      expect([response.status, await response.text()]).toEqual([201, "idna-free"]);
    };
    const good =
      'import inflection\n\ndef handler(context):\n    return {"status": 201, "body": inflection.dasherize("idna_free")}\n';
    await scenario(tenant, {
      steps: [
        {
          hcl: python(),
          files: { "code/main.py": good, "code/requirements.txt": "inflection==0.5.1\n" },
          check: stillGood,
        },
        { hcl: python('entrypoint = "main.nope"'), fails: true, says: ["nope", "handler"], check: stillGood },
        {
          hcl: python(),
          files: { "code/requirements.txt": "inflection==999.0\n" },
          fails: true,
          says: ["inflection==999.0"],
          check: stillGood,
        },
        {
          files: { "code/requirements.txt": "" },
          fails: true,
          says: ["main.py, line 1", "inflection"],
          check: stillGood,
        },
        {
          files: { "code/main.py": "def handler():\n    return (\n" },
          fails: true,
          says: [/main\.py, line 2: SyntaxError/],
          check: stillGood,
        },
      ],
    });
  });
});
