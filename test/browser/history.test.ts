import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { historyOf } from "../neighbours/gate.ts";
import { called, downloaded, filtersOf, scripted, selectionOf, sharedConsole } from "./calls.ts";

describeWith(["chromium-headless-shell"], "history, logs and figures in the console", () => {
  const { tenantWithFunction, openAt } = sharedConsole();

  test("a failed call opens with its cause, version and own lines, and Back keeps the filter", async () => {
    const tenant = await tenantWithFunction();
    await called(tenant, "say=fine");
    await tenant.deploy("f", scripted("two"));
    const id = await called(tenant, "say=doomed&fail=1");
    await called(tenant, "say=later");
    await using visit = await openAt(tenant, "/functions/f/history");
    const { page } = visit;
    const statuses = (expected: string[]) =>
      eventually(async () =>
        expect(await page.locator("td[data-title=Status]").allTextContents()).toEqual(expected),
      );
    await statuses(["200", "500", "200"]);
    await page.getByRole("radio", { name: "Failures" }).check();
    await statuses(["500"]);

    await page.getByRole("cell", { name: "no stock" }).click();
    const call = page.getByRole("region", { name: "Call", exact: true });
    await call.getByRole("log").getByText("doomed 1").waitFor();
    expect(filtersOf(page)).toEqual({ failed: "true", call: id });
    expect(await call.getByLabel("Cause").textContent()).toContain("no stock at try 1");
    expect(await call.textContent()).toContain("Version2");
    expect(await call.getByRole("log").textContent()).not.toMatch(/fine|later/);
    await visit.expectAccessible();

    await visit.click("link", "Open in the logs");
    await page.getByRole("log", { name: "Logs" }).getByRole("link").first().click();
    await call.getByLabel("Cause").waitFor();
    expect(filtersOf(page)).toEqual({ call: id });
    for (const _ of ["to the logs", "to the call", "to the list"]) await page.goBack();
    await call.waitFor({ state: "detached" });
    await statuses(["500"]);

    await visit.click("button", "Clear filters");
    await page.getByLabel("Version", { exact: true }).selectOption("1");
    await page.reload();
    await statuses(["200"]);
    await page.getByLabel("Trigger", { exact: true }).selectOption("timer");
    await visit.sees("No call matches.");
    await visit.click("button", "Clear filters");
    await page.getByRole("searchbox", { name: "Request ID" }).fill(` ${id}`);
    await statuses(["500"]);
    expect(visit.complaints).toEqual([]);
  });

  test("a period is typed in the reader's time zone, and shared in UTC", async () => {
    const tenant = await tenantWithFunction();
    await called(tenant);
    await using visit = await openAt(tenant, "/functions/f/history", { timezoneId: "Asia/Tokyo" });
    const { page } = visit;
    await page.getByLabel("Period").selectOption("custom");
    await page.getByRole("cell", { name: "GET /f" }).waitFor();
    await page.getByLabel("Since").fill("2020-01-01T09:00");
    await page.getByLabel("Until").fill("2020-01-02T09:00:30");
    await visit.sees("No call matches.");
    expect(filtersOf(page)).toEqual({ since: "2020-01-01T00:00:00.000Z", until: "2020-01-02T00:00:30.000Z" });
    await page.getByLabel("Until").fill("2019-01-01T09:00");
    await visit.sees("must not be later than until");
  });

  test("new calls clear neither the open call nor selected text", async () => {
    const tenant = await tenantWithFunction();
    const id = await called(tenant, "fail=1");
    await using visit = await openAt(tenant, `/functions/f/history?call=${id}`);
    const { page } = visit;
    await page.getByLabel("Cause").waitFor();
    await page.getByRole("cell").getByText("no stock").selectText();
    await called(tenant);
    await visit.refresh();
    await page.getByRole("cell", { name: "200" }).waitFor();
    expect(await selectionOf(page)).toBe("Error: no stock at try 1");

    // These would push the selected row off the page.
    await Promise.all(Array.from({ length: 50 }, () => called(tenant, "lines=0")));
    await visit.refresh();
    await visit.sees("Paused");
    expect(await selectionOf(page)).toBe("Error: no stock at try 1");
    await visit.click("button", "Resume");
    await page.getByRole("cell").getByText("no stock").waitFor({ state: "detached" });
    expect(await page.getByLabel("Cause").textContent()).toContain("no stock");
  });

  test("the whole log is searched and downloaded, and Live keeps up with a burst", async () => {
    const tenant = await tenantWithFunction();
    await called(tenant, "say=Early&fail=1");
    await using visit = await openAt(tenant, "/functions/f/logs");
    const { page } = visit;
    const log = page.getByRole("log");
    await log.getByText("Early 1").waitFor();
    await visit.expectAccessible();

    const slow = await visit.hold("GET", /\/logs\?/);
    await slow.arrived();
    await called(tenant, "say=burst&lines=10000");
    await eventually(async () =>
      expect((await tenant.api("GET /functions/f/logs?limit=1")).body.items[0].line).toBe("burst 10000"),
    );
    await page.evaluate(`window.seen = new Set(); new MutationObserver(() =>
      seen.add(document.querySelector(".line:last-of-type span")?.textContent)
    ).observe(document.querySelector("[role=log]"), { childList: true })`);
    slow.release();
    await log.getByText("burst 10000").waitFor();
    // It went straight to the end, and holds only a page.
    expect(await page.evaluate("[...seen]")).toEqual(["burst 10000"]);
    expect(await log.locator(".line").count()).toBe(500);
    await visit.click("button", "Show earlier lines");
    await visit.sees("Lines shown: 1,000. Download to get them all.");
    expect(await log.locator(".line > span").allTextContents()).toEqual(
      Array.from({ length: 1000 }, (_, index) => `burst ${9001 + index}`),
    );

    await page.getByLabel("Search the logs").fill("early");
    await log.getByText("Early 1").waitFor();
    expect(filtersOf(page)).toEqual({ q: "early" });
    await page.getByLabel("Stream").selectOption("stderr");
    await visit.sees("No line matches.");
    await page.goBack();
    await page.getByLabel("Search the logs").fill("burst 1");
    await log.getByText("burst 10000").waitFor();
    const saved = await (await downloaded(page, "Download")).text();
    const matching = Array.from({ length: 10_000 }, (_, index) => `burst ${index + 1}`).filter((line) =>
      line.startsWith("burst 1"),
    );
    expect(saved.match(/burst \d+$/gm)).toEqual(matching);
  });

  test("a burst takes no selected line away, and the log then says that it is behind", async () => {
    const tenant = await tenantWithFunction();
    await called(tenant, "say=chosen");
    await using visit = await openAt(tenant, "/functions/f/logs");
    const { page } = visit;
    await page.getByRole("log").getByText("chosen 1").selectText();
    await called(tenant, "lines=2100");
    await visit.sees("Paused");
    expect(await selectionOf(page)).toBe("chosen 1");
    await visit.click("button", "Show the latest lines");
    await visit.sees("line 2100");
    await visit.sees("Live");
  });

  test("Live is shown neither while the server is away nor while it is silent", async () => {
    const tenant = await tenantWithFunction();
    await using visit = await openAt(tenant, "/functions/f/logs");
    const { page } = visit;
    const live = page.getByText("Live", { exact: true });
    await live.waitFor();
    await page.context().setOffline(true);
    await visit.sees("Not updating");
    expect(await live.count()).toBe(0);
    await called(tenant, "say=meanwhile");
    await page.context().setOffline(false);
    await visit.sees("meanwhile 1");
    await live.waitFor();

    const slow = await visit.hold("GET", /\/logs\?/);
    await slow.arrived();
    await page.clock.setSystemTime(Date.now() + 10_000);
    await live.waitFor({ state: "detached" });
    slow.release();
    await live.waitFor();
  });

  test("while a month or a period loads, the figures of the last one are gone", async () => {
    const tenant = await tenantWithFunction();
    await called(tenant, "fail=1");
    const time = await eventually(async () => (await historyOf(tenant))[0].time);
    await using visit = await openAt(tenant, `/usage?month=${time.slice(0, 7)}`);
    const { page } = visit;
    await page.getByRole("cell", { name: "f", exact: true }).waitFor();
    const usage = await visit.hold("GET", /\/usage\?/);
    const [month] = await page.getByLabel("Month").selectOption({ index: 2 });
    await visit.sees("Loading…");
    expect(await page.locator(".stat, table").count()).toBe(0);
    usage.release();
    await visit.sees("No calls in this period.");
    expect(filtersOf(page)).toEqual({ month });

    await page.goto(page.url().replace(/#.*/, "#/functions/f/metrics"));
    await visit.sees("In steps of 1 min");
    const activity = await visit.hold("GET", /\/activity\?range=7d/);
    await page.getByRole("radio", { name: "7 days" }).check();
    await visit.sees("Loading…");
    expect(await page.locator(".chart").count()).toBe(0);
    activity.release();
    await visit.sees("In steps of 3 hr");
    await visit.click("link", "Show the failed calls");
    await page.getByRole("cell", { name: "no stock" }).waitFor();
    await page.goBack();
    await page.getByRole("radio", { name: "7 days", checked: true }).waitFor();
  });
});
