import { expect, test } from "bun:test";
import { scenario } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { answering, nodeEnvironment, simple } from "./hcl.ts";
import { resource } from "./sless-hcl.ts";

const server = sharedServer();
const NAMES = ["a", "b", "c"];

const kinds = {
  fission_simple_function: {
    provider: "fission",
    hcl: (name: string, path: string, more = "") =>
      simple(`url = "${path}"\ncode_dir = "${name[0]}"\nsecret_env_vars = { S = "kept" }\n${more}`, { name }),
  },
  fission_http_trigger: {
    provider: "fission",
    hcl: (name: string, path: string, more = "") => `${name[0] === "a" ? nodeEnvironment() : ""}
      resource "fission_package" "${name[0]}" {\n name = "${name[0]}"\n environment = fission_environment.node.name\n source_dir = "${name[0]}"\n}
      resource "fission_function" "${name[0]}" {\n name = "${name[0]}"\n environment = fission_environment.node.name\n package_name = fission_package.${name[0]}.name\n}
      resource "fission_http_trigger" "${name}" {\n name = "${name}"\n function = fission_function.${name[0]}.name\n url = "${path}"\n${more}\n}\n`,
  },
  sless_function: {
    provider: "sless",
    hcl: (name: string, path: string, more = "") =>
      resource(
        "function",
        name,
        'runtime = "nodejs"',
        `source_dir = "${name[0]}"`,
        `route = "${path}"`,
        'entrypoint = "index.js"',
        'handler_style = "fission"',
        more,
      ),
  },
};

describeWith(["terraform"], "routes that move between resources", () => {
  test.each(Object.keys(kinds))(
    "three of %s pass their routes round in one apply, and a rename is told the way",
    async (type) => {
      const { provider, hcl } = kinds[type];
      const tenant = await server.tenant();
      const at = (...paths: string[]) => NAMES.map((name, index) => hcl(name, paths[index])).join("");
      const serving = (expected: string) => async () =>
        expect((await Promise.all(["/1", "/2", "/3"].map((path) => tenant.text(path)))).join(" ")).toBe(
          expected,
        );
      const replacing = "lifecycle {\n create_before_destroy = true\n}";
      const renamed = hcl("a", "/3", replacing).replace(/(name\s*= )"a"(?![\s\S]*name\s*= "a")/, '$1"a2"');
      await scenario(tenant, {
        provider,
        notImported: ["secret_env_vars", "image_ref"],
        steps: [
          {
            hcl: at("/1", "/2", "/3"),
            files: Object.fromEntries(NAMES.map((name) => [`${name}/index.js`, answering(name)])),
            check: serving("a b c"),
          },
          { hcl: at("/2", "/1", "/3"), check: serving("b a c") },
          { hcl: at("/3", "/2", "/1"), files: { "b/index.js": answering("B") }, check: serving("c B a") },
          {
            hcl: renamed + hcl("b", "/2") + hcl("c", "/1"),
            fails: true,
            says: [/already served.*without\s+create_before_destroy/s],
            check: serving("c B a"),
          },
        ],
      });
    },
  );
});
