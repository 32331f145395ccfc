import { beforeAll, expect, test } from "bun:test";
import { freePorts } from "#test/ports.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { deployApp, everything } from "../front-door/apps.ts";
import { sharedBrowser } from "./browser.ts";

// Nothing listens there, so the domain that a test adds is never looked up outside this machine.
const server = sharedServer({ SLESS_DNS_SERVERS: `127.0.0.1:${freePorts(1)[0]}` });

/** Another tenant's page, whose answer tries to set a cookie for every host. */
const NEIGHBOUR = `module.exports = (request, response) => {
  response.setHeader("set-cookie", ["tossed=1; Domain=localhost; Path=/", "tossed=2; Domain=127.0.0.1; Path=/"]);
  response.setHeader("content-type", "text/html").end("<p>Neighbour " + (request.headers.cookie ?? "") + "</p>");
};`;

describeWith(["chromium-headless-shell"], "a function's own host, as `npm start` gives it", () => {
  const open = sharedBrowser();
  let [ann, bob, shop, neighbour]: [Tenant, Tenant, string, string] = [];

  beforeAll(async () => {
    [ann, bob] = [await server.tenant(), await server.tenant()];
    await Promise.all([
      deployApp(ann, "login"),
      bob.deploy("login", { "index.js": NEIGHBOUR }, everything("login")),
    ]);
    [shop, neighbour] = await Promise.all(
      [ann, bob].map(async (tenant) => (await tenant.settled("login")).app_url),
    );
  });

  test("an app has its login, redirects and storage, which stay apart from the console's and a neighbour's", async () => {
    await using visit = await open(`${server.url}/console/#token=${ann.token}`);
    const { page } = visit;
    await visit.click("link", "login");
    const stored = () => page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])");
    expect(await stored()).toContain(ann.token);

    await page.goto(shop);
    expect(page.url()).toBe(`${shop}/login`);
    await page.getByRole("textbox").fill("Ann");
    await visit.click("button", "Log in");
    await visit.sees("Hello, Ann");
    await page.reload();
    await visit.sees("Visit 2");
    expect(await stored()).toBe('[{"visits":"2"},{},"__Host-seen=yes"]');
    for (const path of ["/console/", "/console/api/functions", "/health"])
      expect(await (await page.goto(shop + path)).text()).toContain(`Cannot GET ${path}`);

    await page.goto(neighbour);
    await visit.sees(/^Neighbour\s*$/);
    await page.evaluate('document.cookie = "scripted=1; Domain=localhost; Path=/"');
    expect(await stored()).toBe('[{},{},"tossed=2"]');
    for (const url of [`${shop}/cookies`, `${server.url}/console/api/functions`])
      expect(
        await page.evaluate(
          (url) =>
            fetch(url, { credentials: "include" }).then(
              () => "read",
              () => "refused",
            ),
          url,
        ),
      ).toBe("refused");
    const cookies = JSON.parse(await (await page.goto(`${shop}/cookies`)).text());
    expect(cookies.replace(/=[^;]*/g, "")).toBe("connect.sid; __Host-seen");
    expect(await page.context().cookies(server.url)).toEqual([]);
  });

  test("a page on another origin calls it after a preflight, on its host and on its path", async () => {
    await using visit = await open(neighbour);
    for (const base of [shop, `${server.url}/fn/${ann.namespace}/login`]) {
      const answer = await visit.page.evaluate(async (url) => {
        const response = await fetch(url, {
          method: "PUT",
          headers: { "content-type": "application/json", "x-app": "1" },
          body: '{"a":1}',
        });
        return [response.headers.get("x-total"), await response.json()];
      }, `${base}/api`);
      expect(answer).toEqual(["7", ["PUT", { a: 1 }]]);
    }
  });

  test("the console shows the host, and adds and removes a domain", async () => {
    await using visit = await open(`${server.url}/console/#token=${ann.token}`);
    await visit.click("link", "login");
    await visit.click("link", "Triggers");
    await visit.sees(shop);
    await visit.click("button", "Add domain");
    await visit.page.getByLabel("Host", { exact: true }).fill("a.localhost");
    await visit.click("button", "Add");
    await visit.sees("platform's own hosts");
    await visit.page.getByLabel("Host", { exact: true }).fill("shop.example.test");
    await visit.click("button", "Add");
    await visit.sees("Waiting for DNS");
    await visit.sees(/^_sless\.shop\.example\.test$/);
    await visit.expectAccessible();
    await visit.click("button", "Remove shop.example.test");
    await visit.click("button", "Remove");
    await visit.page.getByText("Waiting for DNS").waitFor({ state: "detached" });
    expect((await ann.api("GET /domains")).body).toEqual([]);
  });
});
