// What is typed on the page that creates a function, in Chromium.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { zipOf } from "#test/v1.ts";
import { linkFor, sharedBrowser } from "./browser.ts";

const server = sharedServer();

const CREATE = /\/api\/functions$/;

describeWith(["chromium-headless-shell"], "creating a function", () => {
  const open = sharedBrowser();

  test("code and options outlive an expired token and a change of language, and Ctrl-S deploys them once", async () => {
    const tenant = await server.tenant();
    const shortLived = await tenant.withKey({ scopes: ["deploy"] });
    await using visit = await open(linkFor(server.url, shortLived));
    const { page } = visit;
    await page.goto(`${server.url}/console/#/new/python`);
    await visit.write('def main():\n    return "mine"\n');
    await page.getByLabel("Name", { exact: true }).fill("mine");
    await page.getByLabel("Time to live").fill("1h");
    await page.getByRole("radio", { name: "Web app" }).check();
    await page.getByRole("radio", { name: "Hello, world" }).check();
    await visit.expectAccessible();

    const [{ id }] = (await tenant.api("GET /keys")).body;
    await tenant.api(`DELETE /keys/${id}`);
    await visit.refresh();
    await visit.signIn(tenant);
    await page.getByLabel("Interface language").selectOption("ru");
    await visit.sees("Создать и развернуть");

    const slow = await visit.hold("POST", CREATE);
    await page.keyboard.press("Control+S");
    await slow.arrived();
    await page.keyboard.press("Control+S");
    slow.release();
    await page.getByRole("heading", { name: "mine" }).waitFor();
    expect(slow.count).toBe(1);
    expect(await tenant.text("/mine")).toBe("mine");
    expect((await tenant.settled("mine")).expires_at).not.toBeNull();

    await page.goto(`${server.url}/console/#/new`);
    expect(await page.getByLabel("Имя", { exact: true }).inputValue()).toBe("hello");
  });

  test("a webhook's random secret can be cleared, to paste the sender's", async () => {
    await using visit = await open(linkFor(server.url, await server.tenant()));
    await visit.page.goto(`${server.url}/console/#/new?starter=webhook`);
    await visit.sees("Give this random secret");
    const value = visit.page.getByRole("group", { name: "Secrets" }).getByLabel("Value 1");
    await eventually(async () => expect(await value.inputValue()).toMatch(/^[0-9a-f]{40}$/));
    await value.clear();
    await visit.page.keyboard.insertText("theirs");
    expect(await value.inputValue()).toBe("theirs");
  });

  test("a zip outlives a failed load and a reload, and gets the variable that it lacked", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await page.goto(`${server.url}/console/#/new?starter=zip`);
    await visit.click("button", "Create and deploy");
    await visit.sees("Choose a zip first.");
    const code =
      'if (!process.env.WORD) throw new Error("No word."); module.exports = () => process.env.WORD;';
    const buffer = Buffer.from(await zipOf({ "index.js": code, ".env": "WORD=local" }));
    await page
      .getByLabel("Zip archive")
      .setInputFiles({ name: "app.zip", mimeType: "application/zip", buffer });
    await page.getByRole("button", { name: "Remove app.zip" }).waitFor();
    await visit.click("button", "Create and deploy");
    await visit.sees("No word.");
    await visit.sees("Files such as .env and .git are left out.");

    await page.reload();
    await page.getByText("Variables and secrets").click();
    const variables = page.getByRole("group", { name: "Environment variables" });
    await variables.getByRole("button", { name: "Add" }).click();
    await variables.getByLabel("Name 1").fill("WORD");
    await variables.getByLabel("Value 1").fill("zipped");
    await visit.click("button", "Create and deploy");
    await page.getByRole("heading", { name: "hello" }).waitFor();
    expect(await tenant.text("/hello")).toBe("zipped");
    await visit.sees(/left out of the zip.*: \.env\./);
  });

  test("a cut connection makes no second function, and a trigger that was not made can be made afterwards", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await page.goto(`${server.url}/console/#/new/python?starter=worker`);
    await visit.cut("POST", CREATE, "after");
    const refusal = { status: 503, json: { error: "The broker is away.", code: "unavailable" } };
    await visit.route(/\/api\/triggers$/, (route) => route.fulfill(refusal), { times: 1 });
    await visit.click("button", "Create and deploy");
    await visit.sees("The function was created, but not its trigger for the queue orders");
    await visit.click("button", "Try again");
    await visit.sees("Open the queue orders");
    expect((await tenant.api("GET /functions")).body.map(({ name }) => name)).toEqual(["worker"]);
    expect(JSON.stringify((await tenant.api("GET /triggers")).body)).toContain('"queue":"orders"');
  });
});
