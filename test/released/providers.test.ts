// A provider and a server are upgraded one at a time, in either order.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";
import { workspaceFor } from "#test/scenario.ts";
import { Server } from "#test/server.ts";
import type { Terraform } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";
import { handling } from "#test/v1.ts";
import { releasedPrograms, releasedServer } from "./release.ts";

const CODE = {
  "simple/index.js": 'module.exports = () => "hi";',
  "sless/handler.js": handling("1")["handler.js"],
};

const configurations = {
  fission: (more: object) => {
    const simple = { runtime: "nodejs", code_dir: "simple", ...more };
    return {
      fission_simple_function: {
        a: { ...simple, name: "a", url: "/a", secret_env_vars: { KEY: "hunter2" } },
        b: { ...simple, name: "b", url: "/b", methods: ["POST", "GET"] },
        c: { ...simple, name: "c" },
      },
    };
  },
  sless: (more: object) => {
    const program = { runtime: "nodejs", source_dir: "sless", ...more };
    return {
      sless_service: { s: { ...program, name: "s", secret_env_vars: { KEY: "hunter2" } } },
      sless_job: { j: { ...program, name: "j", run_id: 1 }, k: { name: "k", function_ref: "s" } },
    };
  },
};

/**
 * Terraform itself notes in the state which attributes are sensitive, and a refresh adds `build_env_vars`.
 * Without one it plans that note as an update, in which no value changes.
 */
async function expectNoChange(terraform: Terraform) {
  await terraform.expectEmptyPlan();
  for (const { change } of (await terraform.savePlan("-refresh=false")).changes)
    expect([change.after, change.after_unknown]).toEqual([change.before, {}]);
}

describeWith(["git", "terraform"], "beside release 0.1.20", () => {
  test.each(["fission", "sless"])(
    "the %s provider reads its state, and each works with the other's server",
    async (name) => {
      await using oldServer = await new Server(await releasedServer()).start();
      const terraform = workspaceFor(await oldServer.tenant(), "terraform", name);
      const [released, present] = [await releasedPrograms(), join(repositoryRoot, "dist")];
      const use = (folder: string) => terraform.override(`terraform.local/sless/${name}`, folder);
      const apply = (more: object) => {
        terraform.write({
          ...CODE,
          "main.tf.json": JSON.stringify({ resource: configurations[name](more) }),
        });
        return terraform.apply();
      };

      use(released);
      await apply({});
      const releasedState = terraform.stateText;
      use(present);
      await expectNoChange(terraform);
      await apply({ timeout_sec: 9 });
      await terraform.expectEmptyPlan();

      await oldServer.stop();
      await using server = new Server({}, oldServer.dataDirectory);
      server.url = oldServer.url;
      await server.start();
      terraform.write({ "terraform.tfstate": releasedState });
      use(released);
      await apply({ timeout_sec: 10 });
      await terraform.expectEmptyPlan();
      use(present);
      await expectNoChange(terraform);
    },
  );
});
