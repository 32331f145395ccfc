// Edits of a function with dependencies, on a cluster with Fission. docs/compatibility.md has the settings.
import { expect, test } from "bun:test";
import { packageNameOf } from "#backends/fission/function-object.ts";
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { sharedService } from "./service.ts";

const service = sharedService();

const projects = {
  nodejs: (word) => ({
    "package.json": JSON.stringify({ dependencies: { "is-number": "7.0.0" } }),
    "index.js": `module.exports = () => require("is-number")(1) && "${word}";`,
  }),
  python: (word) => ({
    "requirements.txt": "inflection==0.5.1",
    "main.py": `import inflection\ndef main():\n    return inflection.singularize("${word}s")\n`,
  }),
};
const INSTALLS = /npm install|Collecting |Installing /;

test.each(Object.entries(projects))(
  "an edit in %s runs no build, or with a build command no install",
  async (runtime, project) => {
    const tenant = await service.signUp();
    async function logOfDeploy(word, buildCommand) {
      await tenant.deploy("f", project(word), { runtime, buildCommand });
      expect(await tenant.text("/f")).toBe(word);
      const fn = await tenant.store.get(Functions, tenant.key("f"));
      return (await tenant.store.get(Packages, tenant.key(packageNameOf(fn)))).status.buildlog ?? "";
    }
    expect(await logOfDeploy("cat")).toMatch(INSTALLS);
    for (const word of ["dog", "cow"]) expect(await logOfDeploy(word)).toBe("");
    expect(await logOfDeploy("cat", "echo built")).toMatch(INSTALLS);
    const log = await logOfDeploy("dog", "echo built");
    expect(log).toMatch(/Reusing.*built/s);
    expect(log).not.toMatch(INSTALLS);
  },
  900_000,
);
