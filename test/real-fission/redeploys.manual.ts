// Quick redeploys with a kubeconfig, on a cluster with Fission. docs/compatibility.md has the settings.
import { expect, test } from "bun:test";
import { Stack } from "../conformance/stack.ts";

test("after each of twenty redeploys, every route of the function answers with the new code", async () => {
  const stack = new Stack();
  await stack.open();
  const stale: string[] = [];
  try {
    for (let edition = 0; edition <= 20; edition++) {
      const fn = stack.simple("own", { "index.js": `module.exports = () => "${edition}";` });
      stack.route("other", { url: "/other", function: fn, methods: ["GET"] });
      await stack.apply();
      for (const path of ["/own", "/other"]) {
        const reply = (await stack.reply(path)).join(" ");
        if (reply !== `200 ${edition}`) stale.push(`${path} after ${edition}: ${reply}`);
      }
    }
  } finally {
    await stack.terraform.succeed("destroy", "-auto-approve");
  }
  expect(stale).toEqual([]);
}, 1_200_000);
