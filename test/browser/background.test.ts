// Routes, schedules, jobs, queues and async calls, whichever door made them.
import { expect, test } from "bun:test";
import { HttpTriggers, QueueTriggers, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
import { answers, EVERY_SECOND, flip, jobIs, runAfter } from "../controller/background.suite.ts";
import { startGate } from "../neighbours/gate.ts";
import { accepted, shows, stands } from "../queue/site.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const functionref = { type: "name", name: "f" } as const;

/** It fails while its variable says so. */
const PICKY = {
  "index.js": `module.exports = (req, res) => {
    console.log("Handling it");
    if (!process.env.IS_OPEN) throw new Error("The warehouse is closed.");
    res.end("shipped");
  };`,
};

const rowOf = ({ page }: Visit, text: string) => page.getByRole("row").filter({ hasText: text });
const switchOf = ({ page }: Visit, name: string, checked?: boolean) =>
  page.getByRole("switch", { name, checked });

function go({ page }: Visit, address: string) {
  return page.evaluate((hash) => Object.assign(location, { hash }).hash, `#${address}`);
}

/** Brings polls on until the page shows this. */
function comesToSee(visit: Visit, text: string) {
  return eventually(async () => {
    await visit.refresh();
    expect(await visit.page.getByRole("main").innerText()).toContain(text);
  });
}

describeWith(["chromium-headless-shell"], "what calls a function, in Chromium", () => {
  const server = sharedServer();
  const open = sharedBrowser();

  async function visitAs(tenant: Tenant, address: string) {
    const visit = await open(linkFor(server.url, tenant));
    await visit.page.getByRole("heading", { name: "Functions", exact: true }).waitFor();
    await go(visit, address);
    return visit;
  }

  test("every door's routes and schedules are listed, disabled ones too, and each switch works", async () => {
    const v1 = await V1.of(await server.tenant());
    const { tenant } = v1;
    await tenant.deploy(
      "f",
      { "index.js": "module.exports = () => 1;" },
      { route: { url: "/own", methods: ["GET"] }, schedule: "@yearly" },
    );
    await tenant.store.create(HttpTriggers, {
      metadata: tenant.key("plain"),
      spec: { functionref, relativeurl: "/plain", methods: ["GET"] },
    });
    await tenant.store.create(TimeTriggers, {
      metadata: tenant.key("tick"),
      spec: { functionref, cron: EVERY_SECOND },
    });
    await tenant.store.create(QueueTriggers, {
      metadata: tenant.key("events"),
      spec: { functionref, topic: "events", mqtkind: "keda", messageQueueType: "kafka" },
    });
    await fetch(`${server.url}/v1/namespaces/${tenant.namespace}/triggers`, {
      method: "POST",
      headers: { ...tenant.authorization, "user-agent": "sless-terraform" },
      body: JSON.stringify({ name: "web", type: "http", function_ref: "f", enabled: false }),
    });
    await v1.apply("/triggers/nightly", { type: "cron", function_ref: "absent", schedule: "@daily" });

    await using visit = await visitAs(tenant, "/triggers");
    await rowOf(visit, "/f/*").getByText("Terraform's next apply undoes").waitFor();
    await visit.expectAccessible();
    const slow = await visit.hold("PATCH", /triggers\/route\/f$/);
    await switchOf(visit, "/own", true).dblclick();
    await slow.arrived();
    slow.release();
    await switchOf(visit, "/own", false).waitFor();
    expect(slow.count).toBe(1);
    await answers(tenant, "/own", 404);
    await visit.cut("PATCH", /triggers\/trigger\/web$/, "after");
    await switchOf(visit, "/f/*", false).click();
    await switchOf(visit, "/f/*", true).waitFor();
    await answers(tenant, "/f/a", 200);
    await rowOf(visit, "/f/*").getByText("Terraform's next apply undoes").waitFor();

    await visit.page.getByRole("radio", { name: "Off" }).check();
    await visit.page.reload();
    await switchOf(visit, "/own").waitFor();
    expect(await visit.page.getByRole("switch").count()).toBe(1);

    await runAfter(tenant, "tick", 0);
    await go(visit, "/schedules");
    await rowOf(visit, "@daily").getByText("There is no function named absent.").waitFor();
    await switchOf(visit, "(tick)", true).click();
    await rowOf(visit, "tick").getByText("None for now").waitFor();
    await visit.expectAccessible();
    const link = await rowOf(visit, "tick").locator("a:has(time)").getAttribute("href");
    const id = /^#\/functions\/f\/history\?call=(.+)$/.exec(link)[1];
    expect((await tenant.api(`GET /functions/f/invocations?request_id=${id}`)).body.items).toMatchObject([
      { trigger_name: "tick" },
    ]);

    await go(visit, "/functions/f/triggers");
    await rowOf(visit, "kafka").getByText("This installation stores it, but does not run it.").waitFor();
    expect(await visit.page.getByRole("switch").count()).toBe(5);
    await visit.expectAccessible();
    await visit.click("button", "Add schedule");
    await visit.page.getByLabel("Cron expression").fill("soon");
    await visit.click("button", "Add");
    await visit.page.getByRole("dialog").getByRole("alert").waitFor();
    await visit.page.reload();
    await visit.click("button", "Add schedule");
    expect(await visit.page.getByLabel("Cron expression").inputValue()).toBe("soon");
    await visit.click("button", "Hourly");
    await visit.click("button", "Add");
    await switchOf(visit, "@hourly", true).waitFor();
  });

  test("a job shows its true phase and each run, and Run again runs it once", async () => {
    await using gate = startGate();
    const v1 = await V1.of(await server.tenant());
    const { tenant } = v1;
    await v1.apply(
      "/functions/f",
      { runtime: "nodejs" },
      handling(`console.log("Migrating"), event.rows.length, await fetch(event.url), event.rows`),
    );
    await Promise.all([
      v1.apply("/jobs/migrate", { function_ref: "f", run_id: 1 }),
      v1.apply("/jobs/broken", { runtime: "nodejs", run_id: 1 }, { "handler.js": "exports.handle = (;" }),
    ]);
    await v1.apply("/jobs/migrate", { event_json: JSON.stringify({ url: gate.url, rows: ["first row"] }) });

    await using visit = await visitAs(tenant, "/jobs");
    await rowOf(visit, "broken").getByText("Could not start").waitFor();
    await rowOf(visit, "migrate").getByText("Failed", { exact: true }).waitFor();
    await visit.expectAccessible();
    await visit.click("link", "migrate");
    await visit.sees("reading 'length'");
    expect(await visit.page.getByRole("main").innerText()).not.toMatch(/deploy failed|Ready/);

    const other = await visit.anotherTab();
    for (const tab of [visit, other]) await tab.click("button", "Run again");
    await visit.expectAccessible();
    await visit.page.getByRole("dialog").getByRole("button", { name: "Run" }).dblclick();
    await comesToSee(visit, "Running");
    gate.open();
    await jobIs(tenant, "migrate", { phase: "Succeeded" });
    await other.click("button", "Run");
    await other.sees("has been run meanwhile");
    await jobIs(tenant, "migrate", { run_id: 2 });

    await comesToSee(visit, "Succeeded");
    await visit.page.getByRole("region", { name: "Result of run 2" }).getByText('["first row"]').waitFor();
    await visit.page.getByRole("region", { name: "Why run 1 failed" }).waitFor();
    await visit.expectAccessible();
    await visit.click("link", "Logs");
    await comesToSee(visit, "Migrating");
    const { body } = await tenant.api(`GET ${new URL(visit.page.url()).hash.slice(1)}`);
    expect(body.items).toMatchObject([{ line: "Migrating" }]);
    await go(visit, "/jobs/broken");
    await visit.sees("Run 1 could not start, so nothing has run");
    expect(visit.complaints).toEqual([]);
  });

  test("a queue gets a trigger and messages, and its dead letters are read, sent again and deleted", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", PICKY);
    await using visit = await visitAs(tenant, "/queues");
    const { page } = visit;
    await visit.sees("There are no queues.");
    await visit.click("button", "Send a message");
    await page.getByRole("dialog").getByLabel("Queue").fill("orders");
    await page.getByLabel("Body").fill('{"order": <17>');
    await visit.click("button", "Send");
    await visit.sees("is not valid JSON");
    await visit.expectAccessible();
    await page.getByRole("radio", { name: "Text" }).check();
    await visit.cut("POST", /messages$/, "after");
    await visit.click("button", "Send");
    await visit.sees("No function reads this queue");
    await visit.click("button", "Send a message");
    await page.getByRole("radio", { name: "File" }).check();
    const buffer = Buffer.from([0xff, 0, 0xfe]);
    await page.getByLabel("Body").setInputFiles({ name: "a.png", mimeType: "image/png", buffer });
    await visit.click("button", "Send");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await shows(tenant, "/queues/orders", { waiting: 2 });

    await visit.click("button", "Add queue trigger");
    await page.getByRole("dialog").getByLabel("Function").selectOption("f");
    await page.getByLabel("Retries").fill("0");
    await visit.click("button", "Add");
    await shows(tenant, "/queues/orders", { dead: 2 });
    for (const text of ["The warehouse is closed.", '{"order": <17>', "ff 00 fe"])
      await comesToSee(visit, text);
    await visit.expectAccessible();
    const binary = page.getByRole("listitem").filter({ hasText: "image/png" });
    const [saved] = await Promise.all([
      page.waitForEvent("download"),
      binary.getByRole("button", { name: "Download as a file" }).click(),
    ]);
    expect(Buffer.from(await Bun.file(await saved.path()).bytes())).toEqual(buffer);

    await switchOf(visit, "orders", true).click();
    await shows(tenant, "/triggers/f-orders", { enabled: false, settled: true });
    await binary.getByRole("button", { name: "Send again" }).click();
    await binary.waitFor({ state: "detached" });
    await visit.click("button", "Delete all");
    await visit.click("button", "Delete");
    await visit.sees("There are no dead letters.");
    await shows(tenant, "/queues/orders", { waiting: 1, dead: 0 });

    await visit.click("link", "All queues");
    await rowOf(visit, "No function at present").waitFor();
    await visit.expectAccessible();
    await visit.click("button", "Remove f-orders");
    await visit.click("button", "Remove");
    await visit.sees("No function reads a queue.");
  });

  test("async calls are listed by state, and one that failed is read and sent again", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", PICKY, { async: true, maxRetries: 0 });
    const failed = await accepted(tenant, "/f", { body: "order 17" });
    await shows(tenant, "/queues/async:f", { dead: 1 });
    await tenant.api("PATCH /functions/f", { env: { IS_OPEN: "1" } });
    await stands(tenant, await accepted(tenant, "/f"), { state: "succeeded" });

    await using visit = await visitAs(tenant, "/queues?view=async");
    await rowOf(visit, "Succeeded").getByText("shipped").waitFor();
    await visit.expectAccessible();
    await visit.page.getByLabel("State").selectOption("failed");
    await rowOf(visit, "Succeeded").waitFor({ state: "detached" });
    await rowOf(visit, "The warehouse is closed.").locator("a:has(time)").click();
    await visit.sees("order 17");
    await visit.expectAccessible();
    await visit.click("button", "Send again");
    await stands(tenant, failed, { state: "succeeded" });
    await comesToSee(visit, "shipped");
    await visit.page.goBack();
    await visit.sees("Nothing matches.");
    expect(await visit.page.getByLabel("State").inputValue()).toBe("failed");
  });

  test("a key that only reads moves no switch, and an installation with no broker says so", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", PICKY);
    await flip(tenant, "route/f", false);
    await using visit = await visitAs(await tenant.withKey({ scopes: ["read"] }), "/routes");
    expect(await switchOf(visit, "/f", false).isDisabled()).toBe(true);

    // `sless up` always has queues, so its answer is changed to that of a cluster without a broker.
    await visit.route(/api\/auth$/, async (route) =>
      route.fulfill({ json: { ...(await tenant.api("POST /auth")).body, has_queues: false } }),
    );
    await visit.page.reload();
    for (const address of ["/queues", "/functions/f/triggers"]) {
      await go(visit, address);
      await visit.page
        .getByRole("heading", { name: address === "/queues" ? "Queues" : "Queue triggers" })
        .waitFor();
      await visit.sees("This installation has no message broker");
      expect(await visit.page.getByRole("button", { name: /Add queue trigger|Send a message/ }).count()).toBe(
        0,
      );
    }
    expect(await visit.page.getByLabel("Call asynchronously").count()).toBe(0);
  });
});
