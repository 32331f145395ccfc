// Versions, traffic and rollouts, and the actions that undo, copy or remove a function.
import { expect, test } from "bun:test";
import { HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer();

const saying = (word: unknown) => ({ "index.js": `module.exports = () => "${word}";\n` });
const dialogOf = ({ page }: Visit) => page.getByRole("dialog");
const doubleClick = (visit: Visit, name: string) => dialogOf(visit).getByRole("button", { name }).dblclick();

describeWith(["chromium-headless-shell"], "versions in the console", () => {
  const open = sharedBrowser();

  async function pageOf(tenant: Tenant, name = "f") {
    const visit = await open(linkFor(server.url, tenant));
    await visit.click("link", name);
    return visit;
  }

  test("two versions are compared with no secret's value, and share the calls", async () => {
    const tenant = await server.tenant("ann@example.com");
    const vendored = Object.fromEntries(
      Array.from({ length: 60 }, (_, n) => [`lib/${n}.txt`, `file ${n}\n`]),
    );
    await tenant.deploy("f", saying("one"), { secretEnv: { KEY: "hush-1" } });
    await tenant.deploy(
      "f",
      { ...saying("<b>two</b>"), "logo.png": "\0", ...vendored },
      { secretEnv: { KEY: "hush-2" } },
    );
    await using visit = await pageOf(tenant);
    const { page } = visit;
    await visit.click("link", "Versions");
    await page.getByRole("row", { name: /^2 100% .* ann@example.com .* Code, Secret KEY/ }).waitFor();
    await visit.sees("Files that differ: 62");
    await visit.sees("It is a binary file");
    await visit.sees("Has another value, which is hidden.");
    expect(await page.content()).not.toContain("hush");
    await page.getByLabel("Filter by path").fill("index");
    expect(await page.locator(".hunk :is(del, ins)").allTextContents()).toEqual([
      'module.exports = () => "one";',
      'module.exports = () => "<b>two</b>";',
    ]);
    await visit.expectAccessible();
    await page.getByLabel("Filter by path").fill("59");
    await page.locator("summary", { hasText: "lib/59.txt" }).click();
    await visit.sees("file 59");

    await visit.click("button", "Set traffic");
    await page.getByLabel("Share of version 1").fill("30");
    await visit.sees("The shares add up to 130%");
    await page.getByLabel("Share of version 2").fill("70");
    await visit.click("button", "Save");
    await visit.sees("Version 1: 30% · Version 2: 70%");
    expect((await tenant.settled("f")).traffic).toEqual({ 1: 30, 2: 70 });
    expect(visit.complaints).toEqual([]);
  });

  test("a rollback says what will serve, runs once on a slow network, and is found out after a cut connection", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", saying(1), { memoryMb: 128, env: { MODE: "old" } });
    await tenant.deploy("f", saying(2));
    await using visit = await pageOf(tenant);
    await visit.click("button", "Roll back");
    await visit.sees("Version 1 will take all calls, in place of version 2.");
    await dialogOf(visit)
      .getByText(/256 MB\s+128 MB/)
      .waitFor();
    await dialogOf(visit)
      .getByText(/not set\s+old/)
      .waitFor();
    await visit.expectAccessible();
    const slow = await visit.hold("POST", /rollback/);
    await doubleClick(visit, "Roll back");
    await slow.arrived();
    slow.release();
    await visit.wasTold("Rolled back: version 1 serves");
    expect([slow.count, await tenant.text("/f")]).toEqual([1, "1"]);

    await dialogOf(visit).waitFor({ state: "detached" });
    await visit.cut("POST", /rollback/, "after");
    await visit.click("button", "Roll back");
    await visit.click("button", "Roll back");
    await visit.wasTold("Rolled back: version 2 serves");
    expect(await tenant.text("/f")).toBe("2");

    await dialogOf(visit).waitFor({ state: "detached" });
    await tenant.api("PUT /functions/f/code", { files: saying(3), settings: { build_command: "exit 1" } });
    await tenant.settled("f");
    await visit.refresh();
    await visit.sees("The deploy failed");
    await visit.click("button", "Roll back");
    await visit.sees(
      "Version 2 serves already, and will go on serving. The deploy that failed never replaced it.",
    );
    await visit.click("button", "Roll back");
    await dialogOf(visit).waitFor({ state: "detached" });
    expect(await tenant.text("/f")).toBe("2");
    await visit.sees("This code failed, and is not deployed");
    await visit.sees('module.exports = () => "3"');
  });

  test("a rollout shows its progress, can be stopped, and says why it was undone", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", saying(1));
    const settings = { rollout: { steps: [99], interval: "1h" } };
    const rollOut = async (code: string) => {
      await tenant.api("PUT /functions/f/code", { code, settings });
      await eventually(async () =>
        expect((await tenant.api("GET /functions/f")).body.rollout_status?.state).toBe("running"),
      );
    };
    await rollOut(saying(2)["index.js"]);
    await using visit = await pageOf(tenant);
    await visit.sees("No calls yet");
    await eventually(async () => expect(await tenant.text("/f")).toBe("2"));
    await visit.sees("Rolling out version 2");
    await visit.sees("0 of 1 (0%)");
    await visit.sees(/^(1 hr|5\d min)/);
    expect(await visit.page.getByText("Building").count()).toBe(0);
    await visit.expectAccessible();
    await visit.click("button", "Stop the rollout");
    await visit.click("button", "Stop the rollout");
    await visit.wasTold("The rollout is stopped");
    expect(await tenant.settled("f")).toMatchObject({ status: "ready", traffic: { 1: 100 } });

    await rollOut('module.exports = () => { throw new Error("no database"); };');
    await eventually(async () => {
      await tenant.text("/f");
      expect((await tenant.api("GET /functions/f")).body.status).toBe("failed");
    });
    await visit.refresh();
    await visit.sees("The rollout of version 3 was undone");
    await visit.sees(/calls failed.*no database/s);
  });

  test("a clone is made once, at the route that was shown; a slow delete warns, spares a shared route and moves nobody", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", saying("hi"), { route: { url: "/users/{id}", methods: ["GET"] } });
    await using visit = await pageOf(tenant);
    const { page } = visit;
    await visit.click("button", "Clone");
    await dialogOf(visit).getByLabel("Name").fill("g");
    expect(await dialogOf(visit).getByLabel("Route").inputValue()).toBe("/g/{id}");
    const cloning = await visit.hold("POST", /clone/);
    await doubleClick(visit, "Clone");
    await cloning.arrived();
    cloning.release();
    await page.getByRole("heading", { name: "g", exact: true }).waitFor();
    expect([cloning.count, await tenant.text("/g/7")]).toEqual([1, "hi"]);

    const functionref = { type: "function-weights", name: "", functionweights: { f: 20, g: 80 } };
    await tenant.store.create(HttpTriggers, {
      metadata: tenant.key("both"),
      spec: { relativeurl: "/both", methods: ["GET"], functionref },
    });
    await visit.click("button", "Delete");
    await dialogOf(visit).getByText("Route /bothStays, and its calls go to: f 100%.").waitFor();
    await page.getByLabel("Type its name to confirm").fill("g");
    await visit.expectAccessible();
    const deleting = await visit.hold("DELETE", /functions\/g$/);
    await doubleClick(visit, "Delete");
    await deleting.arrived();
    await page.goBack();
    await page.getByRole("heading", { name: "f", exact: true }).waitFor();
    deleting.release();
    await visit.wasTold("Deleted g");
    expect([deleting.count, new URL(page.url()).hash]).toEqual([1, "#/functions/f"]);
    await eventually(async () => expect(await tenant.text("/both")).toBe("hi"));
  });
});
