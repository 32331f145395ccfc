import { expect, test } from "bun:test";
import { createHmac } from "node:crypto";
import { eventually } from "#test/eventually.ts";
import { scenario } from "#test/scenario.ts";
import { runSless, Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { accepted, stands } from "./site.ts";

describeWith(["terraform"], "the example async-webhook", () => {
  test("answers 202, fails twice and succeeds, shows each attempt, and tells the chat of one that never does", async () => {
    await using server = await new Server().start();
    const tenant = await server.tenant();
    const chat: string[] = [];
    let refusals = 2;
    using outside = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      async fetch(request) {
        const { text, order } = await request.json();
        if (text) chat.push(text);
        return new Response(null, { status: order === 13 || (order && refusals-- > 0) ? 503 : 200 });
      },
    });
    const deliver = (order: number, secret: string) => {
      const body = `{\n "order": ${order}, "id": 9007199254740993 }`;
      const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      return accepted(tenant, "/orders", { body, headers: { "x-hub-signature-256": signature } });
    };

    async function check() {
      const [id, hopeless, forged] = [
        await deliver(17, "shared"),
        await deliver(13, "shared"),
        await deliver(1, "guessed"),
      ];
      await stands(tenant, forged, { state: "succeeded", result: expect.stringContaining("ignored") });
      await stands(tenant, id, { state: "succeeded", attempts: 3, result: '{"shipped":17}' });
      const { stdout } = await runSless(["logs", "orders", "--request", id], tenant.variables);
      const attempt = (number: number, status: number) =>
        `attempt ${number}\\b.*?${status}.*?Passing order 17 on`;
      expect(stdout).toMatch(
        new RegExp([attempt(1, 500), attempt(2, 500), attempt(3, 200)].join(".*"), "is"),
      );
      expect(stdout).toContain("The warehouse answered 503.");
      expect(stdout).not.toContain("order 13");

      const told = new RegExp(
        `^orders failed.*The warehouse answered 503.*\\nsless logs orders --request ${hopeless}$`,
      );
      await eventually(() => expect(chat).toEqual([expect.stringMatching(told)]));
    }
    const variables = `webhook_secret = "shared"\nwarehouse_url = "${outside.url}"\nchat_url = "${outside.url}"`;
    await scenario(tenant, {
      example: "async-webhook",
      steps: [{ files: { "terraform.tfvars": variables }, check }],
      notImported: ["secret_env_vars"],
    });
  });
});
