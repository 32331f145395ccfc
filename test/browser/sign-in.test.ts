import { afterAll, beforeAll, beforeEach, describe, expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeJwt } from "jose";
import type { Page } from "playwright-core";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { runSless, Server, spawnSless } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { sharedBrowser, Visit } from "./browser.ts";
import { CLIENT_ID, DENIAL, OpenIdProvider } from "./openid-provider.ts";

const AUDIENCE = "https://functions.example";
const HOUR_MS = 3_600_000;
const saying = (word: string) => `module.exports = () => { console.log("said ${word}"); return "${word}"; };`;

describeWith(["chromium-headless-shell"], "signing in through an OpenID provider", () => {
  const provider = new OpenIdProvider();
  const server = new Server(provider.settings);
  const withAudience = new Server({ ...provider.settings, SLESS_TOKEN_AUDIENCE: AUDIENCE });
  const open = sharedBrowser();

  // The servers start while the provider is down.
  beforeAll(async () => {
    await Promise.all([server.start(), withAudience.start()]);
    await provider.start(server.url, withAudience.url);
  });
  beforeEach(() => provider.reset());
  afterAll(async () => {
    await Promise.all([server.stop(), withAudience.stop()]);
    provider.stop();
  });

  /** A new user, whose function `f` was deployed with one of the server's own tokens. */
  async function newUser() {
    const user = crypto.randomUUID();
    const tenant = await server.tenant(user);
    await tenant.deploy("f", { "index.js": saying("one") });
    return { user, tenant };
  }

  describe("the console", () => {
    const BUTTON = "Sign in with 127.0.0.1";
    const editor = (page: Page) => page.getByRole("textbox", { name: /^Code of/ });
    /** As after a sleep: the time has passed, and no timer has run. */
    const skip = async (page: Page, milliseconds: number) =>
      page.clock.setSystemTime((await page.evaluate<number>("Date.now()")) + milliseconds);
    /** The page refreshes its data when the user looks at it again, which saves waiting for a poll. */
    const comeBack = (page: Page) => page.evaluate("dispatchEvent(new Event('visibilitychange'))");
    const renewalsDone = (page: Page) =>
      eventually(async () =>
        expect(await page.evaluate("navigator.locks.query()")).toEqual({ held: [], pending: [] }),
      );
    const unexpected = ({ complaints }: Visit) =>
      complaints.filter((text) => !text.startsWith(provider.issuer) && !/status of 401/.test(text));

    async function signIn(visit: Visit, user: string) {
      await visit.click("button", BUTTON);
      await provider.approve(visit.page, user);
      await visit.sees(user);
    }

    test("returns to the wanted page, renews without losing typed code, and signs out", async () => {
      const { user, tenant } = await newUser();
      const wanted = `${server.url}/console/#/functions/f/code`;
      await using visit = await open(wanted);
      const { page } = visit;
      await visit.sees(BUTTON);
      await visit.expectAccessible();
      await signIn(visit, user);
      expect(page.url()).toBe(wanted);
      await visit.write(saying("two"));
      const typedIn = await editor(page).elementHandle();

      // The next token lives for a second, and the page's clock stands still, so only the server sees it expire.
      provider.lifetime = 1;
      await page.clock.setFixedTime(Date.now() + 2 * HOUR_MS);
      await visit.click("button", "Send");
      expect(await page.getByLabel("Response body").textContent()).toBe("one");
      provider.lifetime = 3600;
      const expired = { authorization: `Bearer ${provider.issued[1].id_token}` };
      await eventually(async () => {
        const response = await fetch(`${server.url}/console/api/functions`, { headers: expired });
        expect(await response.text()).toContain("has expired");
      });

      // A poll may have met the 401 first, so the deploy is given the expired token to be sure that it meets one.
      const statuses: number[] = [];
      page.on(
        "response",
        (answer) => answer.request().method() === "PATCH" && statuses.push(answer.status()),
      );
      await visit.route(
        "**/f/code",
        (route) => route.continue({ headers: { ...route.request().headers(), ...expired } }),
        { times: 1 },
      );
      await visit.click("button", "Deploy");
      await visit.sees("No changes");
      expect([statuses, await tenant.text("/f")]).toEqual([[401, 200], "two"]);
      expect(await typedIn.evaluate((element) => element.isConnected)).toBe(true);

      expect(await provider.canRenew()).toBe(true);
      await visit.click("button", "Sign out");
      await page.getByRole("button", { name: "End session" }).waitFor();
      expect(await provider.canRenew()).toBe(false);
      await visit.click("button", "End session");
      await visit.click("button", BUTTON);
      await visit.sees("Who are you?");
      expect([unexpected(visit), provider.refusals]).toEqual([[], []]);
    });

    test("two tabs renew once between them, and sign out together", async () => {
      await using first = await open(`${server.url}/console/`);
      await signIn(first, crypto.randomUUID());
      const second = new Visit(await first.page.context().newPage(), server.url);
      await second.page.goto(`${server.url}/console/`);
      await second.sees("Deploy your first function");

      const gate = Promise.withResolvers<void>();
      provider.renewalGate = gate.promise;
      await skip(first.page, 2 * HOUR_MS);
      for (const tab of [first, second]) await tab.click("link", "Environments");
      await eventually(async () => {
        const { held, pending } = await first.page.evaluate("navigator.locks.query()");
        expect(new Set([...held, ...pending].map(({ clientId }) => clientId)).size).toBe(2);
      });
      gate.resolve();
      await renewalsDone(first.page);
      for (const { page } of [first, second]) await page.locator(".loading").waitFor({ state: "detached" });
      expect([provider.issued.length, provider.refusals, await provider.canRenew()]).toEqual([2, [], true]);

      await first.click("button", "Sign out");
      await second.sees(BUTTON);
      expect([...unexpected(first), ...unexpected(second)]).toEqual([]);
    });

    test("an outage of the provider is no sign-out, and typed code outlasts one that is", async () => {
      const { user, tenant } = await newUser();
      await using visit = await open(`${server.url}/console/#/functions/f`);
      const { page } = visit;
      await signIn(visit, user);
      await visit.write(saying("kept"));

      // Renewal is due, but the token is still valid.
      provider.isDown = true;
      await skip(page, HOUR_MS - 59_000);
      await visit.click("button", "Send");
      expect(await page.getByLabel("Response body").textContent()).toBe("one");
      await skip(page, HOUR_MS);
      await comeBack(page);
      await visit.sees("The identity provider is not available: HTTP 503");
      provider.isDown = false;
      await comeBack(page);
      await eventually(() => expect(provider.issued).toHaveLength(2));
      await renewalsDone(page);

      await provider.revoke();
      await skip(page, 2 * HOUR_MS);
      await comeBack(page);
      await visit.sees("The identity provider refused: invalid_grant");
      await signIn(visit, user);
      await visit.click("button", "Deploy");
      await visit.sees("No changes");
      expect(await tenant.text("/f")).toBe("kept");
    });

    test("says why a sign-in failed, and takes a pasted token while the provider is down", async () => {
      await using visit = await open(
        `${server.url}/console/?error=access_denied&error_description=Call+us&state=x`,
      );
      const { page } = visit;
      await visit.sees("belongs to no sign-in");
      expect(await page.getByText("Call us").count()).toBe(0);

      await visit.click("button", BUTTON);
      await visit.click("button", "Deny");
      await visit.sees(`access_denied: ${DENIAL}`);
      expect([await page.locator("#planted").count(), page.url()]).toEqual([0, `${server.url}/console/`]);

      provider.isDown = true;
      await visit.click("button", BUTTON);
      await visit.sees("The identity provider is not available");
      await page.getByLabel("Token").fill((await server.tenant()).token);
      await visit.click("button", "Sign in");
      await visit.sees("Deploy your first function");
    });

    test("sends the access token for another audience, and keeps a new function's code", async () => {
      const user = crypto.randomUUID();
      await using visit = await open(`${withAudience.url}/console/#/new`);
      await signIn(visit, user);
      const [{ access_token, id_token }] = provider.issued;
      expect([decodeJwt(access_token).aud, decodeJwt(id_token).aud]).toEqual([AUDIENCE, CLIENT_ID]);
      const headers = { authorization: `Bearer ${id_token}` };
      expect((await fetch(`${withAudience.url}/console/api/functions`, { headers })).status).toBe(401);

      await visit.write("// my own words");
      await provider.revoke();
      await skip(visit.page, 2 * HOUR_MS);
      await comeBack(visit.page);
      await signIn(visit, user);
      await visit.sees("// my own words");

      provider.isDown = true;
      await visit.click("button", "Sign out");
      await visit.page.getByLabel("Discard it").check();
      await visit.click("button", "Sign out");
      await visit.sees("may still be signed in at the identity provider");
      await visit.page.reload();
      await visit.sees(BUTTON);
    });
  });

  describe("sless login", () => {
    /** A user's machine, whose browser only notes the URL that it is asked to open. */
    function newMachine() {
      const home = scratchDirectory();
      const [browser, opened, file] = ["browser", "opened", "sless/login.json"].map((name) =>
        join(home, name),
      );
      writeFileSync(browser, `#!/bin/sh\nprintf %s "$1" >"$0.tmp" && mv "$0.tmp" "${opened}"\n`, {
        mode: 0o755,
      });
      const environment = { XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, BROWSER: browser };
      return {
        environment,
        file,
        sless: (...args: string[]) => runSless(args, environment),
        openedUrl: () => eventually(() => readFileSync(opened, "utf8")),
        edit(change: (login) => void) {
          const login = JSON.parse(readFileSync(file, "utf8"));
          change(login);
          writeFileSync(file, JSON.stringify(login));
        },
      };
    }

    async function loggedIn(user: string, url = server.url) {
      const machine = newMachine();
      const login = machine.sless("login", url, "--browser");
      await using visit = await open(await machine.openedUrl());
      await provider.approve(visit.page, user);
      await visit.sees("You are signed in to sless");
      expect(await login).toMatchObject({ status: 0, stdout: expect.stringContaining(user) });
      return machine;
    }

    const expire = ({ grant }) => Object.assign(grant, { renewAt: 0, expiresAt: 0 });

    test("on a terminal opens the browser, ignores a wrong state, renews, and revokes", async () => {
      const user = crypto.randomUUID();
      const machine = newMachine();
      let screen = "";
      await using login = Bun.spawn(
        [
          process.execPath,
          join(repositoryRoot, "src/cli/main.ts"),
          "login",
          `${server.url}/console/#/functions`,
        ],
        {
          env: { ...process.env, ...machine.environment },
          terminal: {
            data(_, bytes) {
              screen += Buffer.from(bytes);
            },
          },
        },
      );
      const url = await machine.openedUrl();
      const stray = await fetch(`${new URL(url).searchParams.get("redirect_uri")}?code=x&state=another`);
      expect([stray.status, await stray.text()]).toEqual([400, expect.stringContaining("wrong state")]);
      await using visit = await open(url);
      await provider.approve(visit.page, user);
      await visit.sees("You are signed in to sless");
      expect(await login.exited).toBe(0);
      for (const text of [url, "wrong state", `Signed in as ${user}`])
        await eventually(() => expect(screen).toContain(text));
      expect(statSync(machine.file).mode & 0o777).toBe(0o600);

      // The provider is slow, so that the commands overlap.
      machine.edit(expire);
      provider.renewalGate = Bun.sleep(1000);
      const lists = await Promise.all([machine.sless("list"), machine.sless("list")]);
      expect([lists.map(({ status }) => status), provider.issued.length]).toEqual([[0, 0], 2]);

      machine.edit((saved) => Object.assign(saved, { token: "refused" }));
      expect([(await machine.sless("list")).status, provider.issued.length]).toEqual([0, 3]);
      machine.edit((saved) => Object.assign(saved, { token: "refused" }));
      const change = await machine.sless("keys", "create", "ci", "--scopes", "read");
      expect([change.status, provider.issued.length]).toEqual([0, 4]);

      expect(await machine.sless("logout")).toMatchObject({ status: 0, stderr: "" });
      expect([existsSync(machine.file), await provider.canRenew(), provider.refusals]).toEqual([
        false,
        false,
        [],
      ]);
    });

    test("a command that runs for long renews as it goes, until the sign-in ends", async () => {
      const { user, tenant } = await newUser();
      const machine = await loggedIn(user);
      provider.lifetime = 1;
      machine.edit(expire);
      await using logs = spawnSless(["logs", "f", "-f"], machine.environment);
      await eventually(() => expect(provider.issued.length).toBeGreaterThan(2));
      await tenant.call("/f");
      for await (const chunk of logs.stdout.values({ preventCancel: true }))
        if (Buffer.from(chunk).includes("said one")) break;
      expect(logs.exitCode).toBeNull();

      await machine.sless("logout");
      expect([await logs.exited, await logs.stderr.text()]).toEqual([
        3,
        expect.stringContaining("signed out"),
      ]);
    });

    test("keeps the login through an outage, and says when the provider has ended it", async () => {
      const machine = await loggedIn(crypto.randomUUID(), withAudience.url);
      provider.isDown = true;
      machine.edit(({ grant }) => Object.assign(grant, { renewAt: 0 }));
      expect((await machine.sless("list")).status).toBe(0);
      machine.edit(expire);
      const down = { status: 6, stderr: expect.stringContaining(`${provider.issuer}: it answered 503`) };
      const attempts = [machine.sless("list"), machine.sless("login", server.url, "--browser")];
      expect(await Promise.all(attempts)).toMatchObject([down, down]);

      provider.isDown = false;
      expect((await machine.sless("list")).status).toBe(0);
      await provider.revoke();
      machine.edit(expire);
      expect(await machine.sless("list")).toMatchObject({
        status: 3,
        stderr: expect.stringMatching(/invalid_grant.*Run `sless login` again/),
      });
    });

    test("a denied consent saves nothing, and a piped token needs no provider", async () => {
      const machine = newMachine();
      const login = machine.sless("login", server.url, "--browser");
      await using visit = await open(await machine.openedUrl());
      await visit.click("button", "Deny");
      await visit.sees(DENIAL);
      expect(await login).toMatchObject({ status: 3, stderr: expect.stringContaining("access_denied") });
      expect(existsSync(machine.file)).toBe(false);

      provider.isDown = true;
      const { token } = await server.tenant();
      const piped = Bun.spawn(
        [process.execPath, join(repositoryRoot, "src/cli/main.ts"), "login", server.url],
        {
          env: { ...process.env, ...machine.environment },
          stdin: Buffer.from(token),
        },
      );
      expect(await piped.exited).toBe(0);
      expect(await Bun.file(machine.file).json()).toEqual({ format: 1, endpoint: server.url, token });
    });
  });
});
