// The console's main path, on whichever installation.
import { expect, test } from "bun:test";
import { readZip } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import type { sharedBrowser, Visit } from "./browser.ts";

const BUILD_MS = 240_000;
const CODE =
  'module.exports = () => { console.log("said two"); return "two " + (process.env.WORD ?? "alone"); };';

interface Installation {
  newTenant(): Promise<Tenant>;
  leftovers(tenant: Tenant): Promise<string[]>;
}

export function lifeCycleSuite(open: ReturnType<typeof sharedBrowser>, installation: Installation) {
  test("a function's whole life in the console, from signing in to deleting it", async () => {
    const tenant = await installation.newTenant();
    const answers = (text: string) =>
      eventually(async () => expect(await tenant.text("/hello")).toContain(text), BUILD_MS);
    await using visit = await open(`${tenant.server.url}/console`);
    const { page } = visit;
    page.setDefaultTimeout(BUILD_MS);
    const closed = () => page.getByRole("dialog").waitFor({ state: "detached" });
    const serves = (version: number) => ready(visit, version);

    await visit.signIn(tenant);
    await visit.click("link", "Create function");
    await page.getByRole("textbox", { name: /^Code of/ }).waitFor();
    await visit.click("button", "Create and deploy");
    await serves(1);
    await answers("Hello");

    await visit.write(CODE);
    await page.keyboard.press("Control+S");
    await serves(2);
    await answers("two alone");

    await visit.click("link", "Variables");
    await visit.click("button", "Edit secrets");
    await page.getByLabel("Name 1").fill("WORD");
    await page.getByLabel("Value 1").fill("together");
    await visit.click("button", "Save");
    await closed();
    await serves(3);
    await answers("two together");

    await visit.click("link", "Code");
    await visit.click("button", "Send");
    expect(await page.getByLabel("Response body").textContent()).toBe("two together");
    await visit.click("link", "Logs");
    await page.getByRole("log").getByText("said two").first().waitFor();
    await visit.click("link", "History");
    await page.getByRole("cell", { name: "Console" }).waitFor();
    await visit.click("link", "Versions");
    await visit.sees("Secret WORD");

    await visit.click("button", "Roll back");
    await visit.sees("Version 2 will take all calls");
    await visit.click("button", "Roll back");
    await closed();
    await serves(2);
    await answers("two alone");

    await visit.click("link", "Code");
    await visit.write("// one\n// two\nmodule.exports = (;");
    await visit.click("button", "Deploy");
    await visit.sees(/line 3: SyntaxError/);
    await page.locator(".cm-lintRange-error").getByText("module").waitFor();
    await visit.expectAccessible();
    await answers("two alone");

    await visit.click("button", "Export to Terraform");
    const [download] = await Promise.all([page.waitForEvent("download"), visit.click("button", "Download")]);
    const { files } = await readZip(await Bun.file(await download.path()).bytes());
    expect(files.map(({ path }) => path)).toContain("main.tf");
    await closed();

    // Code that does not load is a 422 where nothing is built, and the test cluster has no HTTPS.
    const unexpected = visit.complaints
      .splice(0)
      .filter((text) => !/status of 422|origin was untrustworthy/.test(text));
    expect(unexpected).toEqual([]);

    // Code that failed in a build is the server's to keep, so only new typing is a draft on every installation.
    await visit.write("// unfinished");
    await visit.click("button", "Delete");
    await visit.sees("Your drafts for it are discarded too.");
    await page.getByLabel("Type its name to confirm").fill("hello");
    await visit.click("button", "Delete");
    await visit.sees("Deploy your first function");
    expect(await page.getByText("Drafts: ").count()).toBe(0);
    await visit.click("link", "Audit");
    await visit.sees("Function: deletion");
    await eventually(async () => expect(await installation.leftovers(tenant)).toEqual([]), BUILD_MS);
    // A poll that was on its way may find the function gone.
    expect(visit.complaints.filter((text) => !/status of 404/.test(text))).toEqual([]);
  }, 900_000);
}

async function ready({ page }: Visit, version: number) {
  const head = page.locator(".page-head");
  await head.getByRole("link", { name: `Version ${version}`, exact: true }).waitFor();
  await head.getByText("Ready").waitFor();
}
