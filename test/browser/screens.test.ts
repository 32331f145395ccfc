// Every screen, with long names in it. The tests of each feature check most dialogs.
import { beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { V1 } from "#test/v1.ts";
import { linkFor, sharedBrowser } from "./browser.ts";

const server = sharedServer();

const NAME = "n".repeat(50);
const TABS = ["code", "logs", "history", "metrics", "versions", "variables", "triggers", "settings"];
const LISTS = [
  "functions",
  "routes",
  "domains",
  "schedules",
  "queues",
  "jobs",
  "keys",
  "audit",
  "usage",
  "environments",
  "packages",
];
const SCREENS = [
  ...LISTS,
  "new",
  ...TABS.map((tab) => `functions/${NAME}/${tab}`),
  `jobs/j${NAME.slice(1)}`,
  `queues/${NAME}`,
];

/** The dialogs that no test of a feature checks, by the screen that opens them. */
const DIALOGS = {
  [`functions/${NAME}/code`]: [
    "Clone",
    "Export to Terraform",
    "Upload a zip",
    "Remove the file",
    "Change the entrypoint",
  ],
  [`functions/${NAME}/versions`]: ["Set traffic"],
  [`functions/${NAME}/triggers`]: ["Edit schedule"],
  [`functions/${NAME}/settings`]: ["Edit access"],
  [`queues/${NAME}`]: ["Delete the queue"],
};

describeWith(["chromium-headless-shell"], "every screen of the console", () => {
  const open = sharedBrowser();
  let tenant: Tenant;

  beforeAll(async () => {
    tenant = await server.tenant(`${NAME}@example.com`);
    const code = { "index.js": 'module.exports = () => { console.log("hi"); return "hi"; };' };
    const settings = { schedule: "@daily", ttlSec: 3600, managedBy: "terraform" };
    await tenant.deploy(NAME, code, settings);
    await tenant.deploy(
      NAME,
      { ...code, [`${NAME}/${NAME}.txt`]: NAME },
      { ...settings, env: { [NAME]: NAME } },
    );
    await tenant.call(`/${NAME}`);
    await tenant.withKey({ name: NAME, scopes: ["read", "deploy", "invoke", "publish"], functions: [NAME] });
    const v1 = await V1.of(tenant);
    await v1.apply(`/jobs/j${NAME.slice(1)}`, { function_ref: NAME, run_id: 1 });
    const messages = `${server.url}/v1/namespaces/${tenant.namespace}/queues/${NAME}/messages`;
    expect(
      (await fetch(messages, { method: "POST", headers: tenant.authorization, body: "{}" })).status,
    ).toBe(202);
  });

  test.each([
    { colorScheme: "light", locale: "en-GB", viewport: { width: 1280, height: 800 } },
    { colorScheme: "dark", locale: "ru-RU", viewport: { width: 320, height: 700 } },
  ])("is accessible and fits: $colorScheme, $locale", async (options) => {
    await using visit = await open(linkFor(server.url, tenant), options);
    const { page } = visit;
    await page.getByRole("link", { name: NAME }).first().waitFor();
    expect(page.url()).not.toContain(tenant.token);

    for (const screen of SCREENS) {
      // It resolves once the router has followed, and React has rendered.
      await page.evaluate((hash) => {
        location.hash = hash;
        return new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve)));
      }, `/${screen}`);
      await eventually(async () => expect(await page.locator(".loading:visible").count()).toBe(0));
      await visit.expectAccessible();
      const tooWide = await page
        .locator("html, .tabs, .table, .card, [role=treeitem], [role=treeitem] > span")
        .evaluateAll((all) =>
          all.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.className || it.tagName),
        );
      expect([screen, tooWide]).toEqual([screen, []]);
    }
    expect(visit.complaints).toEqual([]);
  });

  test("and its dialogs are accessible", async () => {
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await page.locator(".layout").waitFor();
    for (const [screen, buttons] of Object.entries(DIALOGS)) {
      await page.goto(`${server.url}/console/#/${screen}`);
      for (const button of buttons) {
        await visit.click("button", button);
        await page.getByRole("dialog").waitFor();
        await visit.expectAccessible();
        await visit.click("button", "Cancel");
      }
    }
    expect(visit.complaints).toEqual([]);
  });
});
