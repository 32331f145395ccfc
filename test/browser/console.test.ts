import { expect, test } from "bun:test";
import { app, BUILD_COMMAND } from "#test/app.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1, zipOf } from "#test/v1.ts";
import { create, fetchers, fetching, historyOf, startGate } from "../neighbours/gate.ts";
import { linkFor, refusal, sharedBrowser } from "./browser.ts";
import { lifeCycleSuite } from "./life-cycle.suite.ts";

const server = sharedServer();

describeWith(["chromium-headless-shell"], "the web console", () => {
  const open = sharedBrowser();

  test("calls that had to wait are shown, with the way to more instances", async () => {
    await using gate = startGate();
    const tenant = await server.tenant();
    await create(tenant, "nodejs", fetchers.nodejs, { max_concurrency: 1 });
    const held = tenant.text("/f", fetching(gate.url));
    await gate.holds(1);
    await eventually(async () => {
      await tenant.call("/f", fetching(gate.url, AbortSignal.timeout(400))).catch(() => {});
      expect((await historyOf(tenant)).some((call) => call.waited_ms > 100)).toBe(true);
    });
    gate.open();
    await held;

    await using visit = await open(linkFor(server.url, tenant));
    await visit.click("link", "f");
    await visit.sees(/The function may have only one instance/);
    await visit.click("link", "History");
    await visit.page
      .getByText(/^Waited \d/)
      .first()
      .waitFor();
    await visit.expectAccessible();
    await visit.click("link", "Allow more instances");
    await visit.click("button", "Edit runtime");
    await visit.page.getByLabel("Calls per instance").fill("");
    await visit.click("button", "Save");
    await visit.sees(/^As many as the runtime can take$/);
  });

  lifeCycleSuite(open, { newTenant: () => server.tenant(), leftovers: (tenant) => tenant.stored() });

  test("an app is made from a zip with build settings, and is called at any path", async () => {
    const tenant = await server.tenant();
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await visit.click("link", "Create function");
    await page.getByText("Upload a zip").click();
    const zip = { name: "app.zip", mimeType: "application/zip", buffer: Buffer.from(await zipOf(app)) };
    await page.getByLabel("Zip archive").setInputFiles(zip);
    await page.getByRole("button", { name: "Remove app.zip" }).waitFor();
    await page.getByText("Handler and build").click();
    await page.getByLabel("Handler style").selectOption("http");
    await page.getByLabel("Build command", { exact: true }).fill(BUILD_COMMAND);
    await page.getByLabel("Name 1").fill("WORD");
    await page.getByLabel("Value 1").fill("hunter2");
    await visit.expectAccessible();
    await visit.click("button", "Create and deploy");
    await visit.sees("Style: http");
    expect(await tenant.settled("hello")).toMatchObject({
      route: "/hello/*",
      requested_handler_style: "http",
    });

    await page.getByLabel("Method").selectOption("PATCH");
    await page.getByLabel("Path").fill("/a/b");
    await visit.sees("Ready");
    await visit.click("button", "Send");
    expect(await page.getByLabel("Response body").textContent()).toBe("PATCH /a/b 7");

    await visit.click("link", "Settings");
    await visit.click("button", "Edit handler and build");
    await page.getByLabel("Run no build command").check();
    await visit.expectAccessible();
    await visit.click("button", "Save");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await visit.sees("Nothing is run");
    await tenant.settled("hello");
    expect(await tenant.text("/hello")).toBe("GET / unbuilt");
    expect(visit.complaints).toEqual([]);
  });

  test("a warning goes once the route is widened, and a build variable mends the code that failed", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", app);
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await visit.click("link", "f");
    await visit.sees("For all its paths, use /f/*");
    await visit.click("link", "Triggers");
    await visit.click("button", "Edit route");
    await page.getByRole("dialog").getByLabel("Path").fill("/f/*");
    expect(await page.getByLabel("* (every method)").isChecked()).toBe(true);
    await visit.click("button", "Save");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.getByText("For all its paths").waitFor({ state: "detached" });
    expect(await tenant.text("/f/a", { method: "DELETE" })).toBe("DELETE /a unbuilt");

    const manifest = JSON.stringify({ scripts: { install: `test -n "$WORD" && ${BUILD_COMMAND}` } });
    await tenant.api("PATCH /functions/f/code", { files: { "package.json": manifest } });
    await tenant.settled("f");
    await page.reload();
    await visit.sees("The deploy failed");
    await visit.click("link", "Variables");
    await visit.click("button", "Edit build variables");
    await page.getByLabel("Name 1").fill("WORD");
    await page.getByLabel("Value 1").fill("abc");
    await visit.click("button", "Save");
    await eventually(async () => expect(await tenant.text("/f")).toBe("GET / 3"), 60_000);
    expect(visit.complaints).toEqual([]);
  });

  test("a build is followed without a reload, and the operator's function says whose it is", async () => {
    const v1 = await V1.of(await server.tenant());
    const manifest = JSON.stringify({ scripts: { install: "sleep 2; echo what went wrong; exit 1" } });
    await v1.send(
      "POST /services",
      { name: "s", runtime: "nodejs" },
      { ...handling("1"), "package.json": manifest },
    );
    await using visit = await open(linkFor(server.url, v1.tenant));
    await visit.click("link", "s");
    await visit.sees("Managed through the sless API");
    await visit.sees(/what went wrong\s/);
    expect(await visit.page.getByRole("button", { name: "Delete" }).count()).toBe(1);
  });

  test("the operator's function shows its route, and is named as its package's user", async () => {
    const v1 = await V1.of(await server.tenant());
    await v1.publish("greet", handling("1"));
    await using visit = await open(linkFor(server.url, v1.tenant));
    await visit.click("link", "Packages");
    await visit.click("link", "greet");
    await visit.click("link", "Triggers");
    await visit.page.getByRole("cell").getByText("/greet").waitFor();
    expect(await visit.page.getByText("It has no route.").count()).toBe(0);
  });

  test("the package of a version that is only kept is named as its function's, and as built", async () => {
    const tenant = await server.tenant();
    await tenant.deploy("f", { "index.js": "module.exports = () => 1;" });
    await tenant.deploy("f", { "index.js": "module.exports = () => 2;" });
    await using visit = await open(linkFor(server.url, tenant));
    await visit.click("link", "Packages");
    const rows = visit.page.getByRole("row").filter({ hasText: "Built" });
    await eventually(async () =>
      expect(await rows.getByRole("link", { name: "f", exact: true }).count()).toBe(2),
    );
  });

  test("markup in a response, a log line, a path or an error is shown as text", async () => {
    const tenant = await server.tenant();
    const markup = "<img id=planted src=x onerror=alert(1)>";
    const code = `module.exports = () => { console.log("${markup}"); return { body: "${markup}", headers: { "content-type": "text/html" } }; };`;
    await tenant.deploy("f", { "index.js": code });
    await using visit = await open(linkFor(server.url, tenant));
    const { page } = visit;
    await visit.click("link", "f");
    await visit.click("button", "Send");
    expect(await page.getByLabel("Response body").textContent()).toBe(markup);
    await visit.write(`throw new Error("${markup}");`);
    await visit.click("button", "Deploy");
    expect(await page.getByLabel("Deploy error").textContent()).toContain(markup);
    await visit.click("link", "Logs");
    await page.getByRole("log").getByText(markup).first().waitFor();
    expect(await page.locator("#planted").count()).toBe(0);
    expect(visit.complaints).toEqual([refusal(422)]);
  });

  test("a function's own page cannot read the token of the link that sless up prints", async () => {
    const [link, token] = server.greeting.match(/\S+#token=(\S+)/);
    await using visit = await open(link);
    await visit.sees("Deploy your first function");
    expect(await visit.page.evaluate("JSON.stringify(localStorage)")).toContain(token);

    const script = `
      const attempt = (read) => { try { return String(read()); } catch (error) { return error.name; } };
      const frame = document.body.appendChild(document.createElement("iframe"));
      frame.src = "/console/";
      frame.onload = () => { document.title = JSON.stringify([
        attempt(() => JSON.stringify(localStorage)),
        attempt(() => document.cookie),
        attempt(() => JSON.stringify(frame.contentWindow.localStorage)),
      ]); };`;
    const answer = { body: `<body><script>${script}</script>`, headers: { "content-type": "text/html" } };
    const stranger = await server.tenant();
    await stranger.deploy("page", { "index.js": `module.exports = () => (${JSON.stringify(answer)});` });
    await visit.page.goto(`${server.url}/fn/${stranger.namespace}/page`);
    await eventually(async () => expect(await visit.page.title()).not.toBe(""));
    expect(JSON.parse(await visit.page.title())).toEqual(["SecurityError", "SecurityError", "SecurityError"]);
  });
});
