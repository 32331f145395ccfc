// The list, the page and the buttons say only what is true of a function.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { runSless, sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer({ MAX_FUNCTIONS_PER_USER: "10" });

const CODE = { "index.js": 'module.exports = () => "hi";' };

const statusIs = (visit: Visit, text: string) =>
  visit.page.locator(".page-head .badge").first().getByText(text, { exact: true }).waitFor();

async function liveButtons({ page }: Visit) {
  const name = /^(Roll back|Clone|Export to Terraform|Delete|Send)$/;
  return (await page.getByRole("button", { name, disabled: false }).allTextContents()).map((it) => it.trim());
}

describeWith(["chromium-headless-shell"], "a function's state in the console", () => {
  const open = sharedBrowser();

  async function pageOf(tenant: Tenant, name: string) {
    const visit = await open(linkFor(server.url, tenant));
    await visit.click("link", name);
    return visit;
  }

  test("a function that is deleted or expires under its page is not Ready, and its typed code stays", async () => {
    const tenant = await server.tenant();
    await Promise.all([tenant.deploy("f", CODE), tenant.deploy("g", CODE)]);
    await using visit = await pageOf(tenant, "f");
    await visit.write("// my only copy");
    await tenant.api("DELETE /functions/f");
    await visit.refresh();
    await statusIs(visit, "Deleted");
    expect(await liveButtons(visit)).toEqual([]);
    await visit.page.reload();
    await visit.sees("There is no function of this name");
    await visit.sees("my only copy");
    await visit.expectAccessible();

    await visit.click("link", "Back to the functions");
    await tenant.api("PATCH /functions/g", { ttl: "1h" });
    await visit.click("link", "g");
    await statusIs(visit, "Ready");
    // The page may never read the shorter lifetime, so its clock is put past the longer one.
    await visit.page.clock.setSystemTime(Date.now() + 2 * 3_600_000);
    await tenant.api("PATCH /functions/g", { ttl: "1s" });
    await eventually(async () => expect((await tenant.api("GET /functions/g")).status).toBe(404));
    await visit.refresh();
    await statusIs(visit, "Expired");
  });

  test("a build that ends while its page is first read does not stay Building", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", CODE);
    const json = { ...(await tenant.settled("f")), status: "building" };
    await using visit = await open(linkFor(server.url, tenant));
    await visit.route(/api\/functions\/f\??$/, (route) => route.fulfill({ json }), { times: 1 });
    await visit.click("link", "f");
    await statusIs(visit, "Ready");
  });

  test("nothing is claimed while the server is away or the account suspended, and a key that only reads is told so", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", CODE);
    await using visit = await open(linkFor(server.url, tenant));
    await visit.sees("Create function");
    // The editor's script is fetched only now, and its loss must not take the page along.
    await visit.cut("GET", /\/chunk-\w+\.js$/, "before");
    await visit.click("link", "f");
    await visit.sees("The editor could not be loaded.");
    expect(await visit.page.locator(".page-head .badge").allTextContents()).toEqual(["Ready"]);
    await visit.click("button", "Reload");
    await visit.sees("module.exports");
    await visit.sees("Copy as curl");
    expect(await liveButtons(visit)).toEqual(["Clone", "Export to Terraform", "Delete", "Send"]);

    await visit.page.context().setOffline(true);
    await visit.refresh();
    await statusIs(visit, "Unknown");
    await eventually(async () => expect(await liveButtons(visit)).toEqual([]));
    await visit.page.context().setOffline(false);
    await visit.refresh();
    await statusIs(visit, "Ready");

    const administer = (command: string) =>
      runSless(["tenants", command, tenant.namespace, "--data-dir", server.dataDirectory]);
    await administer("suspend");
    await visit.refresh();
    await statusIs(visit, "Suspended");
    await visit.sees("Its functions take no calls");
    expect(await liveButtons(visit)).toEqual([]);
    await administer("resume");
    await visit.refresh();
    await statusIs(visit, "Ready");

    await using reader = await pageOf(await tenant.withKey({ scopes: ["read"] }), "f");
    await statusIs(reader, "Ready");
    await reader.sees("Your key cannot change anything");
    expect(await liveButtons(reader)).toEqual(["Export to Terraform"]);
  });

  test("a job and a switched-off function are not Ready; the list's filters are in its address, and it fits", async () => {
    const v1 = await V1.of(await server.tenant());
    const long = "w".repeat(50);
    await Promise.all([
      v1.tenant.deploy(long, CODE, { private: true, managedBy: "terraform", ttlSec: 86_000 }),
      v1.apply("/functions/off", { runtime: "nodejs", replicas: 0 }, handling("1")),
      v1.send("POST /functions", { name: "bare", runtime: "nodejs" }),
      v1.apply("/jobs/job", { runtime: "nodejs", run_id: 1 }, handling("missing")),
    ]);
    await using visit = await open(linkFor(server.url, v1.tenant));
    const { page } = visit;
    const rows = () =>
      page
        .locator("tbody tr")
        .evaluateAll((all) =>
          all.map(
            (row) => row.cells[0].querySelector("a").hash + row.cells[1].querySelector(".badge").textContent,
          ),
        );
    const overflowing = async () => {
      const found = [];
      for (const width of [320, 360, 1280]) {
        await page.setViewportSize({ width, height: 800 });
        found.push(
          ...(await page.evaluate(
            `[...document.querySelectorAll("html, .table")].filter((it) => it.scrollWidth > it.clientWidth).map((it) => innerWidth + it.tagName)`,
          )),
        );
      }
      return found;
    };
    await visit.sees(long);
    expect(await rows()).toEqual([
      "#/functions/bareNo code",
      "#/jobs/jobJob",
      "#/functions/offSwitched off",
      `#/functions/${long}Ready`,
    ]);
    expect(await overflowing()).toEqual([]);
    await visit.click("link", long);
    await statusIs(visit, "Ready");
    expect(await overflowing()).toEqual([]);

    await page.goBack();
    await page.getByRole("combobox", { name: "Status" }).selectOption("Switched off");
    await page.getByRole("searchbox").fill("of");
    await visit.click("link", "off");
    await statusIs(visit, "Switched off");
    expect(await liveButtons(visit)).not.toContain("Send");
    await page.goBack();
    await eventually(async () => expect(await rows()).toEqual(["#/functions/offSwitched off"]));
    expect(page.url()).toEndWith("#/functions?status=off&q=of");

    await page.goto(`${server.url}/console/#/functions/job`);
    await statusIs(visit, "Job");
    await visit.sees("The job's runs and results");
    expect([await page.getByText("The deploy failed").count(), await liveButtons(visit)]).toEqual([0, []]);

    // The function with no code is not a build, for which the list would be read every second.
    await page.clock.install();
    await page.goto(`${server.url}/console/#/functions`);
    await page.reload();
    await visit.sees(long);
    await page.clock.pauseAt(Date.now() + 600_000);
    let reads = 0;
    page.on("request", (request) => request.url().endsWith("/api/functions") && reads++);
    for (let second = 0; second < 8; second++) {
      await page.clock.runFor(1000);
      await page.evaluate("fetch('health').then(() => {})");
    }
    expect(reads).toBeLessThan(4);
  });
});
