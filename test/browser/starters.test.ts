// Each starter is made in the browser, and then used as its page says.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer();

const logged = (tenant: Tenant, name: string, text: string) =>
  eventually(async () => {
    const { items } = (await tenant.api(`GET /functions/${name}/logs`)).body;
    expect(items.map(({ line }) => line).join("\n")).toContain(text);
  }, 60_000);

describeWith(["chromium-headless-shell", "curl", "openssl"], "a starter", () => {
  const open = sharedBrowser();

  async function create(
    visit: Visit,
    starter: string,
    language: string,
    fields: Record<string, string> = {},
  ) {
    const { page } = visit;
    await page.goto(`${server.url}/console/#/new`);
    await page.getByRole("radio", { name: starter }).check();
    await page.getByRole("radio", { name: language }).check();
    for (const [label, text] of Object.entries(fields))
      await page.getByLabel(label, { exact: true }).fill(text);
    await visit.click("button", "Create and deploy");
    await visit.sees(/^Try it/);
  }

  test.each(["TypeScript", "Python"])("in %s sets up what it needs, and works", async (language) => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await visit.sees("Create function");
    await create(visit, "Web app", language);
    await create(visit, "Signed webhook", language);
    const commands = await page.getByLabel("Commands").textContent();
    await visit.expectAccessible();
    await create(visit, "Scheduled task", language, { Schedule: "@every 2s" });
    await create(visit, "Queue worker", language);
    const order = await page.getByLabel("Example message").textContent();
    expect(visit.complaints).toEqual([]);
    await page.close();

    for (const name of ["web-app", "webhook", "daily-task", "worker"]) {
      const { status, buildError, warnings } = await tenant.settled(name);
      expect([name, status, buildError, warnings]).toEqual([name, "ready", null, undefined]);
    }

    const home = await tenant.text("/web-app?name=<Ada>");
    expect(home).toContain("<h1>Hello, &lt;Ada&gt;!</h1>");
    const [styles, api] = [...home.matchAll(/href="(.+?)"/g)].map(([, link]) => new URL(link, server.url));
    expect((await fetch(styles)).headers.get("content-type")).toStartWith("text/css");
    expect(await (await fetch(api)).json()).toEqual({ message: "Hello, world!" });

    await Bun.$`sh -c ${commands}`.quiet();
    await logged(tenant, "webhook", "Received opened");
    const unsigned = await (await tenant.call("/webhook", { method: "POST", body: "{}" })).json();
    await eventually(async () =>
      expect((await tenant.api(`GET /async/${unsigned.id}`)).body).toMatchObject({
        attempts: 1,
        state: "succeeded",
        result: expect.stringContaining("Wrong signature."),
      }),
    );
    expect((await tenant.api("POST /functions/webhook/invoke", {})).body.status).toBe(401);

    await logged(tenant, "daily-task", "is on duty today.");
    expect((await tenant.call("/daily-task")).status).toBe(404);
    await tenant.api("DELETE /functions/daily-task");

    const messages = `${server.url}/v1/namespaces/${tenant.namespace}/queues/orders/messages`;
    const headers = { ...tenant.authorization, "content-type": "application/json" };
    expect((await fetch(messages, { method: "POST", headers, body: order })).status).toBe(202);
    await logged(tenant, "worker", "Order A-17 comes to 900 cents");
    expect((await tenant.api("POST /functions/worker/invoke", { id: "A-18" })).body.status).toBe(500);
  });
});
