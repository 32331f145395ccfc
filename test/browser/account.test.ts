import { expect, test } from "bun:test";
import { freePorts } from "#test/ports.ts";
import { sharedServer, Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { linkFor, refusal, sharedBrowser } from "./browser.ts";

// Nothing listens there, so the domain that a test adds is never looked up outside this machine.
const server = sharedServer({ SLESS_DNS_SERVERS: `127.0.0.1:${freePorts(1)[0]}` });
const HELLO = { "index.js": 'module.exports = () => "hi";' };

describeWith(["chromium-headless-shell"], "keys, domains and the audit trail in the console", () => {
  const open = sharedBrowser();

  test("a key is made, shown until it is saved, and revoked with those that it made", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await visit.click("link", "Keys");
    await visit.sees("There are no keys.");
    await visit.click("button", "Create key");
    await page.getByLabel("Name").fill("ci");
    await page.getByLabel("deploy: ").check();
    await page.getByLabel("Lifetime of the key").fill("soon");
    await visit.click("button", "Create");
    await visit.sees(/must be a duration/);
    await visit.expectAccessible();
    await page.getByLabel("Lifetime of the key").fill("12h");
    await visit.click("button", "Create");
    const shown = page.getByLabel("Key “ci”");
    const withKey = new Tenant(server, tenant.namespace, await shown.textContent());
    await withKey.withKey({ name: "made by ci", scopes: ["read"] });

    await visit.click("link", "Audit");
    await page.getByRole("row", { name: /Key “ci”.*made by ci.*Key: creation/ }).waitFor();
    await visit.click("link", "Keys");
    await page.getByRole("row", { name: /^made by ci/ }).waitFor();
    expect(await shown.textContent()).toBe(withKey.token);
    await visit.expectAccessible();
    await visit.click("button", "I have saved it");
    await shown.waitFor({ state: "detached" });

    await visit.click("button", "Revoke ci");
    await page.getByRole("dialog").getByText("made by ci").waitFor();
    await visit.click("button", "Revoke");
    await visit.sees("There are no keys.");
    expect((await withKey.api("GET /functions")).status).toBe(401);
    expect(visit.complaints).toEqual([refusal(400)]);
  });

  test("a domain is added and moved, and the audit trail's filter is in the address", async () => {
    const tenant = await server.tenant();
    await Promise.all([tenant.deploy("old", HELLO), tenant.deploy("new", HELLO)]);
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await visit.click("link", "Domains");
    await visit.click("button", "Add domain");
    await page.getByLabel("Host").fill("shop.example.test");
    await page.getByRole("dialog").getByLabel("Function").selectOption("old");
    await visit.click("button", "Add");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await visit.sees(/^_sless\.shop\.example\.test$/);
    await visit.click("button", "Move shop.example.test to another function");
    await page.getByRole("dialog").getByLabel("Function").selectOption("new");
    await visit.expectAccessible();
    await visit.click("button", "Move");
    await visit.wasTold("Saved");
    expect((await tenant.api("GET /domains")).body).toMatchObject([{ function: "new" }]);
    await visit.expectAccessible();

    await visit.click("link", "Audit");
    await visit.click("link", "shop.example.test");
    await page.reload();
    await visit.sees("Domain: change");
    expect(await page.locator("tbody .name").allTextContents()).toEqual(Array(2).fill("shop.example.test"));
    await visit.expectAccessible();
    await page.goBack();
    await page.getByRole("link", { name: "old", exact: true }).waitFor();
  });

  test("a key that may only read is named on a phone too, and is offered no change", async () => {
    const reader = await (await server.tenant("ann")).withKey({ scopes: ["read"] });
    await using visit = await open(linkFor(server.url, reader), { viewport: { width: 320, height: 600 } });
    await visit.sees("ann · Key “test”");
    await visit.click("button", "Menu");
    await visit.expectAccessible();
    await visit.click("link", "Keys");
    for (const name of ["Create key", "Revoke test"])
      expect(await visit.page.getByRole("button", { name }).isDisabled()).toBe(true);
    expect(await visit.page.getByRole("link", { name: "Audit" }).isVisible()).toBe(false);
  });
});
