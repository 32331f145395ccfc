// What every form and every action of the console has, tried on the form that makes a key.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer();
const KEYS = "**/api/keys";

const keysOf = async (tenant: Tenant) => (await tenant.api("GET /keys")).body.map(({ name }) => name);

async function typeKey(visit: Visit, name: string) {
  await visit.click("link", "Keys");
  await visit.click("button", "Create key");
  await visit.page.getByLabel("Name").fill(name);
  await visit.page.getByLabel("read: ").check();
}

async function typedName(visit: Visit) {
  await visit.click("link", "Keys");
  await visit.click("button", "Create key");
  const name = await visit.page.getByLabel("Name").inputValue();
  await visit.page.keyboard.press("Escape");
  await visit.page.getByRole("dialog").waitFor({ state: "detached" });
  return name;
}

describeWith(["chromium-headless-shell"], "the console's drafts and actions", () => {
  const open = sharedBrowser();

  test("a draft outlives Escape, a language switch and its tab, until its author cancels it", async () => {
    await using first = await open(linkFor(server.url, await server.tenant()));
    await typeKey(first, "kept");
    await first.page.keyboard.press("Escape");
    await first.page.getByLabel("Interface language").selectOption("ru");
    await first.sees("Черновики: 1");
    await first.page.getByLabel("Язык интерфейса").selectOption("en");
    await first.sees("Drafts: 1");

    const second = await first.anotherTab(`${server.url}/console/#/usage`);
    await first.page.close();
    await second.click("button", "Drafts: 1");
    await second.expectAccessible();
    await second.click("link", "Keys");
    await second.click("button", "Create key");
    expect(await second.page.getByLabel("Name").inputValue()).toBe("kept");
    await second.click("button", "Cancel");
    expect(await typedName(second)).toBe("");
  });

  test("a draft waits for its own tenant through a sign-out in another tab, and a refused token", async () => {
    const [ann, bob] = [await server.tenant(), await server.tenant()];
    const annsKey = await ann.withKey({ scopes: ["deploy"] });
    await using first = await open(linkFor(server.url, ann));
    const second = await first.anotherTab(`${server.url}/console/#/functions/anns-own`);
    await second.sees("anns-own");
    await typeKey(first, "kept");
    await first.page.keyboard.press("Escape");
    await second.sees("Drafts: 1");
    await first.click("button", "Sign out");
    await first.sees("You have unsaved work");
    await first.expectAccessible();
    await first.click("button", "Sign out");

    await first.signIn(bob);
    await second.sees("Deploy your first function");
    expect([second.page.url(), await typedName(second)]).toEqual([`${server.url}/console/#/functions`, ""]);
    await first.click("button", "Sign out");
    await first.signIn(annsKey);
    expect(await typedName(first)).toBe("kept");

    // Only the tab that meets the refusal explains it, and the other's poll could be the first to.
    await second.page.close();
    const [{ id }] = (await ann.api("GET /keys")).body;
    await ann.api(`DELETE /keys/${id}`);
    await first.refresh();
    await first.sees("The token has expired or is not valid");
    await first.signIn(ann);
    expect(await typedName(first)).toBe("kept");

    await first.click("button", "Sign out");
    await first.page.getByLabel("Discard it").check();
    await first.click("button", "Sign out");
    await first.signIn(ann);
    expect(await typedName(await first.anotherTab())).toBe("");
  });

  test("on a slow network a double click runs once, cannot be cancelled, and takes no later typing with it", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await typeKey(visit, "once");
    const held = await visit.hold("POST", KEYS);
    await page.locator("dialog form").evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
    await held.arrived();
    await page.getByRole("button", { name: "Cancel", disabled: true }).waitFor();
    for (const key of ["Enter", "Escape", "Escape"]) await page.keyboard.press(key);
    await page.getByRole("dialog").waitFor();
    await page.getByLabel("Name").fill("next");
    held.release();
    await visit.sees("It is not shown again");
    expect([held.count, await keysOf(tenant)]).toEqual([1, ["once"]]);
    expect(await typedName(visit)).toBe("next");
  });

  test("a failure is told even if its page was left, and its draft stays", async () => {
    await using visit = await open(linkFor(server.url, await server.tenant()));
    await typeKey(visit, "kept");
    await visit.page.getByLabel("Lifetime of the key").fill("soon");
    const held = await visit.hold("POST", KEYS);
    await visit.click("button", "Create");
    await held.arrived();
    await visit.page.goBack();
    await visit.sees("Deploy your first function");
    held.release();
    await visit.sees(/must be a duration/);
    await visit.expectAccessible();
    await visit.click("button", "Dismiss");
    expect(await typedName(visit)).toBe("kept");
  });

  test("after a cut connection the page finds out what happened", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    await typeKey(visit, "cut");
    await visit.cut("POST", KEYS, "before");
    await visit.click("button", "Create");
    await visit.sees("the server has no record of this change");
    expect(await keysOf(tenant)).toEqual([]);

    await visit.cut("POST", KEYS, "after");
    const failure = { status: 500, json: { error: "The question failed." } };
    await visit.route("**/api/changes/*", (route) => route.fulfill(failure), { times: 1 });
    const asking = await visit.hold("GET", "**/api/changes/*");
    await visit.click("button", "Create");
    await visit.page.getByRole("dialog").getByText("Finding out whether the change was made").waitFor();
    asking.release();
    expect(await visit.page.getByLabel("Key “cut”").textContent()).toStartWith("sless_key_");
    expect(await keysOf(tenant)).toEqual(["cut"]);
  });

  test("a slow read is not taken for a server that is away, unless nothing else is answered", async () => {
    await using visit = await open(linkFor(server.url, await server.tenant()));
    const { page } = visit;
    const away = page.getByText("This page may be out of date");
    await visit.sees("Deploy your first function");
    await page.clock.install();
    const slow = await visit.hold("GET", "**/api/languages");
    await visit.hold("GET", "**/health");
    await page.reload();
    await visit.click("link", "Create function");
    await slow.arrived();
    await page.clock.fastForward(15_000);
    await visit.click("link", "Keys");
    await visit.sees("There are no keys.");
    await page.clock.fastForward(5000);
    expect(await away.count()).toBe(0);

    // The change is answered, and the reads after it never are.
    await typeKey(visit, "made");
    await visit.hold("GET", "**/api/**");
    await visit.click("button", "Create");
    await eventually(async () => {
      await page.clock.fastForward(20_000);
      expect([await away.count(), await page.getByRole("dialog").count()]).toEqual([1, 0]);
    });
    await visit.sees("It is not shown again");
  });

  test("while the server is away the page says so, and it catches up by itself", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    await visit.click("link", "Keys");
    await visit.sees("There are no keys.");
    await server.stop();
    try {
      await visit.refresh();
      await visit.sees("This page may be out of date");
      await visit.expectAccessible();
    } finally {
      await server.start();
    }
    await tenant.withKey({ name: "meanwhile", scopes: ["read"] });
    await visit.page.getByText("This page may be out of date").waitFor({ state: "detached" });
    await visit.refresh();
    await visit.sees("meanwhile");
  });
});
