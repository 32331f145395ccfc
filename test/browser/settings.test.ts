// A function's variables and settings, in Chromium.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer();

const ECHO = "module.exports = () => JSON.stringify(process.env.KEY ?? null);";
const CHANGE = /\/api\/functions\/f$/;

async function save(visit: Visit) {
  await visit.click("button", "Save");
  await visit.page.getByRole("dialog").waitFor({ state: "detached" });
}

async function type({ page }: Visit, row: number, name: string, value: string) {
  await page.getByLabel(`Name ${row}`).fill(name);
  await page.getByLabel(`Value ${row}`).fill(value);
}

describeWith(["chromium-headless-shell"], "a function's settings", () => {
  const open = sharedBrowser();

  async function visitTab(tenant: Tenant, tab: string, fields: object = {}) {
    await tenant.api("POST /functions", { name: "f", language: "nodejs", code: ECHO, ...fields });
    const visit = await open(linkFor(server.url, tenant));
    await visit.page.goto(`${server.url}/console/#/functions/f/${tab}`);
    return visit;
  }

  test("typed variables outlive a reload, and saving them keeps what another tab and another person added", async () => {
    const tenant = await server.tenant();
    await using visit = await visitTab(tenant, "variables", { env: { KEPT: "1", OLD: "1" } });
    await visit.click("button", "Edit variables");
    await visit.click("button", "Remove OLD");
    await visit.click("button", "Add");
    await type(visit, 2, "MINE", "a");
    await visit.page.reload();
    await visit.sees("Not saved");
    await visit.click("button", "Edit variables");

    const other = await visit.anotherTab();
    await other.click("button", "Edit variables");
    await other.click("button", "Add");
    await type(other, 3, "OTHER_TAB", "b");
    await save(other);
    await other.page.close();

    await visit.refresh();
    await visit.page.getByText("Not saved").waitFor({ state: "detached" });
    await visit.sees("OTHER_TAB");
    await visit.click("button", "Add");
    await type(visit, 4, "LAST", "c");
    const slow = await visit.hold("PATCH", CHANGE);
    await visit.page.getByRole("button", { name: "Save" }).dblclick();
    await slow.arrived();
    await tenant.api("PATCH /functions/f", { env_changes: { THEIRS: "d", KEPT: "2" } });
    slow.release();
    await visit.page.getByRole("dialog").waitFor({ state: "detached" });
    expect(slow.count).toBe(1);
    expect((await tenant.settled("f")).env).toEqual({
      KEPT: "2",
      MINE: "a",
      OTHER_TAB: "b",
      LAST: "c",
      THEIRS: "d",
    });
    expect(await visit.page.getByText("Not saved").count()).toBe(0);
  });

  test("a secret's stray line break or missing value is pointed out, and its value is never stored", async () => {
    const tenant = await server.tenant();
    await using visit = await visitTab(tenant, "variables", { env: { PLAIN: "1" } });
    const { page } = visit;
    await visit.click("button", "Edit secrets");
    await type(visit, 1, "PLAIN", "");
    await visit.sees("PLAIN is a plain variable already.");
    expect(await page.getByRole("button", { name: "Save" }).isDisabled()).toBe(true);
    await type(visit, 1, "KEY", "");
    await visit.sees("It has no value");
    await type(visit, 1, "KEY", "hunter2");

    page.once("dialog", (question) => question.accept());
    await page.reload();
    await visit.click("button", "Edit secrets");
    await visit.sees("Type its value again.");
    await page.getByLabel("Value 1").fill("hunter2\n");
    await visit.sees("The value ends with a line break.");
    await visit.expectAccessible();
    await visit.click("button", "Trim it");
    await save(visit);
    expect(await tenant.text("/f")).toBe('"hunter2"');

    await visit.click("button", "Edit secrets");
    await page.getByLabel("Value 1").fill("hunter3");
    const other = await visit.anotherTab();
    await other.click("button", "Edit secrets");
    await other.sees("Type its value again.");
    await other.click("button", "Cancel");
    await page.getByText("Drafts: 1").waitFor({ state: "detached" });
  });

  test("a refusal names the variable as the page does, and keeps what was typed", async () => {
    const tenant = await server.tenant();
    await using visit = await visitTab(tenant, "variables");
    await visit.click("button", "Edit variables");
    await type(visit, 1, "API_KEY", "typed");
    const slow = await visit.hold("PATCH", CHANGE);
    await visit.click("button", "Save");
    await slow.arrived();
    await tenant.api("PATCH /functions/f", { secret_env: { API_KEY: "theirs" } });
    slow.release();
    await visit.sees(/^Secrets, API_KEY: /);
    expect(await visit.page.getByLabel("Value 1").inputValue()).toBe("typed");
  });

  test("each setting can be changed, and a dialog sends only what was", async () => {
    const tenant = await server.tenant();
    await tenant.api("POST /functions", { name: "alert", language: "nodejs", code: ECHO });
    await using visit = await visitTab(tenant, "settings", { ttl: "1h" });
    const { page } = visit;
    const { expires_at } = await tenant.settled("f");
    const sent = [];
    page.on("request", (request) => request.method() === "PATCH" && sent.push(request.postDataJSON()));

    await visit.click("button", "Edit lifetime");
    await visit.sees(/It is set to be deleted on .*\d/);
    await save(visit);

    await visit.click("button", "Edit runtime");
    await page.getByLabel("Memory, MB").fill("64");
    await visit.click("button", "Cancel");
    await visit.click("button", "Edit runtime");
    await page.getByLabel("Idle time before sleep").fill("30");
    await save(visit);

    await visit.click("button", "Edit async calls and failures");
    await page.getByLabel("Async: answer 202").check();
    await page.getByLabel("Retries of an async call").fill("0");
    await page.getByLabel("On failure, call").selectOption("alert");
    await save(visit);

    await visit.click("button", "Edit permissions");
    await page.getByLabel("Give it a token").check();
    await page.getByLabel("alert").check();
    await visit.expectAccessible();
    await save(visit);

    await visit.click("button", "Edit rollout");
    await page.getByLabel("Give a new version its calls in steps").check();
    await page.getByLabel("Steps, %").fill("5, 25");
    await save(visit);
    await visit.sees("5% → 25% → 100%");
    expect((await tenant.settled("f")).expires_at).toBe(expires_at);

    await visit.click("button", "Edit lifetime");
    await page.getByLabel("Never expires").check();
    await save(visit);
    expect(sent).toEqual([
      { idle_timeout_sec: 30 },
      { async: true, max_retries: 0, on_failure: "alert" },
      { can_invoke: ["alert"] },
      { rollout: { steps: [5, 25], interval: "1m", max_error_percent: 5, min_calls: 0 } },
      { ttl: null },
    ]);
    expect(visit.complaints).toEqual([]);
  });

  test("a key that is limited to the function is not told that others are missing", async () => {
    const tenant = await server.tenant();
    await tenant.api("POST /functions", { name: "alert", language: "nodejs", code: ECHO });
    await tenant.api("POST /functions", { name: "f", language: "nodejs", code: ECHO, on_failure: "alert" });
    await using visit = await open(
      linkFor(server.url, await tenant.withKey({ scopes: ["deploy"], functions: ["f"] })),
    );
    await visit.click("link", "f");
    await visit.click("link", "Settings");
    await visit.page.getByRole("link", { name: "alert" }).waitFor();
    await visit.click("link", "Triggers");
    await visit.sees("Its own route");
    expect(await visit.page.getByRole("button", { name: "Add domain" }).count()).toBe(0);
  });

  test("after a failed build, saving its missing variables one by one deploys that code", async () => {
    const tenant = await server.tenant();
    await using visit = await visitTab(tenant, "variables");
    const install = 'test -n "$A" && test -n "$B"';
    const files = {
      "index.js": 'module.exports = () => "new";',
      "package.json": JSON.stringify({ scripts: { install } }),
    };
    await tenant.api("PATCH /functions/f/code", { files });
    for (const [index, name] of ["A", "B"].entries()) {
      expect((await tenant.settled("f")).status).toBe("failed");
      await visit.page.reload();
      await visit.click("button", "Edit build variables");
      expect(await visit.page.getByLabel("deploy the code that is in the editor").isChecked()).toBe(true);
      if (index > 0) await visit.click("button", "Add");
      await type(visit, index + 1, name, "1");
      await save(visit);
    }
    await eventually(async () => expect(await tenant.text("/f")).toBe("new"), 100_000);
  });
});
