import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";
import { Terraform } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";
import { documentedProviders, pagesOf, providerDocsDirectory } from "../../scripts/docs/provider-pages.ts";

function filesIn(folder: string) {
  const cwd = join(providerDocsDirectory, folder);
  const paths = [...new Bun.Glob("**/*").scanSync(cwd)];
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(cwd, path), "utf8")]));
}

for (const [name, provider] of Object.entries(documentedProviders)) {
  test(`the reference of ${name} is current`, () => {
    const [committed, current] = [filesIn(name), pagesOf(name, provider)];
    const stale = Object.keys({ ...committed, ...current }).filter(
      (path) => committed[path] !== current[path],
    );
    expect(stale, "These pages are out of date. Run `npm run docs`.").toEqual([]);
  });

  describeWith(["terraform"], `the snippets of ${name}`, () => {
    test("are formatted, and valid together without a warning", async () => {
      const terraform = new Terraform("terraform");
      terraform.override(`terraform.local/sless/${name}`, join(repositoryRoot, "dist"));
      for (const [path, text] of Object.entries(filesIn(`${name}.examples`))) {
        terraform.write({ [path.replace("/", "-")]: text });
      }
      await terraform.succeed("fmt", "-check");
      const { diagnostics } = JSON.parse((await terraform.succeed("validate", "-json")).stdout);
      expect(diagnostics.filter(({ summary }) => !summary.includes("development overrides"))).toEqual([]);
    });
  });
}

test("a page tells types, defaults, choices, secrets, replacement, nesting and import", () => {
  const pages = pagesOf("fission", documentedProviders.fission);
  const page = pages["resources/simple_function.md"];
  expect(Bun.YAML.parse(page.split("---")[1]).page_title).toBe("fission_simple_function Resource - fission");
  for (const part of [
    /### Required\n.*`runtime`.*### Optional\n.*`url`.*### Read-Only\n.*`uid`/s,
    /^- `name` \(String\) .* Changing it forces replacement\.$/m,
    /^- `methods` \(List of String\) .* Each is one of .*`POST`/m,
    /^- `private` \(Boolean\) .* Defaults to `false`\.$/m,
    /^- `secret_env_vars` \(Map of String, Sensitive\)/m,
    /`timeouts` \(Block\).*\(#nestedblock--timeouts\).*<a id="nestedblock--timeouts">.*`create`/s,
    "terraform import fission_simple_function.example default/example",
  ]) {
    expect(page).toMatch(part);
  }
  expect(pages["resources/http_trigger.md"]).toMatch(/^- `methods` .* Defaults to `\["GET"\]`\.$/m);
  expect(pages["data-sources/functions.md"]).toContain("`items` (Attributes List)");
  expect(pages["data-sources/functions.md"]).not.toContain("## Import");
});
