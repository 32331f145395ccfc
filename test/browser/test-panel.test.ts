import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { startGate } from "../neighbours/gate.ts";
import { called, downloaded, scripted, sharedConsole } from "./calls.ts";

describeWith(["chromium-headless-shell"], "the test panel", () => {
  const { tenantWithFunction, openAt } = sharedConsole({ FISSION_INVOKE_TIMEOUT: "200ms" });
  const PAGE = "/functions/f/code";

  async function send(visit, path: string) {
    await visit.page.getByLabel("Path").fill(path);
    await visit.click("button", "Send");
  }

  test("it waits past the server's limit, and shows the call's own lines, every cookie, and bytes as bytes", async () => {
    await using gate = startGate();
    const tenant = await tenantWithFunction();
    await using visit = await openAt(tenant, PAGE);
    const { page } = visit;
    await page.getByLabel("Path").fill(`/?say=mine&lines=620&hex=ff00fe&gate=${gate.url}`);
    await page.getByRole("button", { name: "Send" }).dblclick();
    await gate.holds(1);
    await visit.sees("The function's timeout is 1 min");
    // This call began later, and has met the limit.
    const impatient = await tenant.api(`POST /functions/f/invoke?path=/?gate=${gate.url}`);
    expect(impatient.status).toBe(504);
    await called(tenant, "say=theirs");
    await eventually(async () =>
      expect((await tenant.api("GET /functions/f/logs?q=mine+620")).body.items).toHaveLength(1),
    );
    gate.open();

    await visit.sees("Binary data");
    expect((await (await downloaded(page, "Download the body")).bytes()).toHex()).toBe("ff00fe");
    await page.getByRole("radio", { name: "Headers" }).check();
    expect(await page.getByLabel("Response headers").textContent()).toContain(
      "set-cookie: a=1\nset-cookie: b=2",
    );
    await visit.sees("There are more lines");
    await visit.click("button", "Show earlier lines");
    await eventually(async () =>
      expect(await page.locator(".line > span").allTextContents()).toEqual(
        Array.from({ length: 620 }, (_, index) => `mine ${index + 1}`),
      ),
    );
    // Until the history has the call, its panel would look for an async one, and get a 404.
    await page.getByRole("status").getByText("Version 1").waitFor();
    await visit.click("link", "Open the call");
    await page.getByRole("region", { name: "Call", exact: true }).getByText("mine 620").waitFor();
    expect(
      (await tenant.api("GET /functions/f/invocations?failed=false&trigger=console")).body.items,
    ).toHaveLength(1);
    expect(visit.complaints).toEqual([]);
  });

  test("a double click calls once, even if the answer comes between its clicks", async () => {
    const tenant = await tenantWithFunction();
    await using visit = await openAt(tenant, PAGE);
    const calls = await visit.hold("POST", /\/invoke/);
    calls.release();
    await send(visit, "/?say=once");
    await visit.page.getByRole("log").getByText("once 1").waitFor();
    const button = visit.page.getByRole("button", { name: "Send", disabled: false });
    await button.dispatchEvent("click", { detail: 2 });
    await send(visit, "/?say=next");
    await visit.page.getByRole("log").getByText("next 1").waitFor();
    expect(calls.count).toBe(2);
  });

  test("it calls a chosen version, or asynchronously, and the call then has each attempt", async () => {
    const tenant = await tenantWithFunction();
    await tenant.deploy("f", scripted("two"));
    await using visit = await openAt(tenant, PAGE);
    const { page } = visit;
    await page.getByLabel("Version to call").selectOption("1");
    await send(visit, "/?child");
    expect(await page.getByLabel("Response body").textContent()).toBe("one");
    await page.getByLabel("Printed meanwhile").getByText("from a child").waitFor();

    await page.getByLabel("Call asynchronously").check();
    await send(visit, "/?fail=1");
    await visit.sees("Succeeded");
    expect(await page.getByLabel("Response body").textContent()).toBe("two");
    await visit.expectAccessible();
    await visit.click("link", "Open the call");
    const call = page.getByRole("region", { name: "Call", exact: true });
    await call.getByRole("listitem").nth(1).waitFor();
    expect(await call.getByRole("listitem").allTextContents()).toEqual([
      expect.stringMatching(/^500Attempt 1.*no stock at try 1/),
      expect.stringMatching(/^200Attempt 2.*Version 2$/),
    ]);
    await call.getByRole("log").getByText("Attempt 2").first().waitFor();
  });

  test("it says what the URL would refuse, and its curl does what Send does", async () => {
    const tenant = await tenantWithFunction({ private: true });
    await using visit = await openAt(tenant, PAGE, { permissions: ["clipboard-read", "clipboard-write"] });
    const { page } = visit;
    const copied = async () => {
      await page.evaluate("Clipboard.prototype.writeText.call(navigator.clipboard, '')");
      await visit.click("button", "Copy as curl");
      return eventually(async () => {
        const command = await page.evaluate<string>("navigator.clipboard.readText()");
        expect(command.match(/-H .authorization/gi)).toHaveLength(1);
        const env = { PATH: process.env.PATH, SLESS_API_TOKEN: tenant.token };
        return Bun.spawn(["sh", "-c", command], { env, stderr: "ignore" }).stdout.text();
      });
    };
    expect(await copied()).toBe("one");
    // A page that came over plain HTTP lacks this.
    await page.evaluate("navigator.clipboard.writeText = undefined");
    await page.getByRole("textbox", { name: "Headers" }).fill("Authorization: Basic b3du");
    await visit.sees("does not pass it on");
    expect(JSON.parse(await copied()).response_raw).toBe("one Basic b3du");
    const [request] = await Promise.all([page.waitForRequest(/\/invoke/), visit.click("button", "Send")]);
    expect(request.url()).not.toContain("b3du");
    expect(await page.getByLabel("Response body").textContent()).toBe("one Basic b3du");

    const asOwner = { headers: tenant.authorization };
    await page.getByLabel("Method").selectOption("PUT");
    await visit.sees("would answer 405: the route takes only GET, POST");
    expect((await tenant.call("/f", { ...asOwner, method: "PUT" })).status).toBe(405);
    await page.getByLabel("Path").fill("below");
    await visit.sees("would answer 404");
    expect((await tenant.call("/f/below", asOwner)).status).toBe(404);
  });

  test("the request outlives a reload but for its tokens, and a cut connection is not called a failure", async () => {
    const tenant = await tenantWithFunction();
    await using visit = await openAt(tenant, PAGE);
    const { page } = visit;
    const headers = page.getByRole("textbox", { name: "Headers" });
    await page.getByLabel("Method").selectOption("POST");
    await headers.fill("X-Plain: 1\nX-Api-Key: hunter2");
    await page.getByRole("textbox", { name: "Body" }).fill("typed");
    await visit.sees("kept only until the page is reloaded");
    await visit.click("link", "Usage");
    await page.goBack();
    expect(await headers.inputValue()).toBe("X-Plain: 1\nX-Api-Key: hunter2");

    const slow = await visit.hold("POST", /\/invoke\?.*slow/);
    await send(visit, "/slow");
    await slow.arrived();
    await visit.click("button", "Stop waiting");
    await visit.sees("You stopped waiting");

    await visit.cut("POST", /\/invoke\?/, "after");
    await send(visit, "/");
    await visit.sees("The connection was cut before the response");
    await visit.click("link", "Look in the history");
    await page.getByRole("cell", { name: "Console" }).waitFor();

    await page.goBack();
    await page.reload();
    expect(await page.getByRole("textbox", { name: "Body" }).inputValue()).toBe("typed");
    expect(await headers.inputValue()).toBe("X-Plain: 1");
  });

  test("it is off, with the reason, for a key that may not call", async () => {
    const reader = await (await tenantWithFunction()).withKey({ scopes: ["read"] });
    await using visit = await openAt(reader, PAGE);
    const panel = visit.page.getByRole("region", { name: "Test" });
    await panel.getByRole("note").getByText(/key/).waitFor();
    expect(await panel.getByRole("button", { name: "Send" }).isDisabled()).toBe(true);
  });
});
