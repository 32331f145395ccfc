// What callers and Terraform can observe, which must be the same on one machine and on Fission.
// The suites share one deployment and run in order. docs/compatibility.md has the settings.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { builds } from "./builds.suite.ts";
import { APPLY_MS, firstDeploy, redeploys } from "./changes.suite.ts";
import { crashes } from "./crashes.suite.ts";
import { nodejs } from "./nodejs.suite.ts";
import { otherLanguages } from "./other-languages.suite.ts";
import { python } from "./python.suite.ts";
import { routing } from "./routing.suite.ts";
import { failingCalls, timers } from "./running.suite.ts";
import { languages, onCluster } from "./site.ts";
import { Stack } from "./stack.ts";

describeWith(["terraform"], `conformance of ${onCluster ? "a cluster" : "sless up"}`, () => {
  const stack = new Stack();
  const leftovers = async () => (await stack.site.stored()).filter((name) => name.includes(stack.id));
  const destroy = () => stack.terraform.succeed("destroy", "-auto-approve");

  beforeAll(async () => {
    await stack.open();
    await stack.apply();
  }, APPLY_MS);

  afterAll(async () => {
    await using site = stack.site;
    if (site && (await leftovers()).length > 0) await destroy();
  }, APPLY_MS);

  firstDeploy(stack);
  routing(stack);
  nodejs(stack);
  builds(stack);
  if (languages.includes("python")) python(stack);
  otherLanguages(stack);
  timers(stack);
  failingCalls(stack);
  crashes(stack);
  redeploys(stack);

  test("destroy leaves no object and no route", async () => {
    await destroy();
    await eventually(async () => {
      expect(await leftovers()).toEqual([]);
      expect((await stack.reply("/simple"))[0]).toBe(404);
    });
  });
});
