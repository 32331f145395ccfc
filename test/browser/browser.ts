import { afterAll, beforeAll, expect } from "bun:test";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { eventually } from "#test/eventually.ts";

const PATIENCE_MS = 60_000;
const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];

/** The server answers this with the console's page, so a probe that gets through causes no complaint. */
const PROBE = /\/console\/\?probe$/;
const SEND_PROBE = 'fetch("/console/?probe", { method: "HEAD" }).then(({ status }) => status)';

/** A toast goes after a few seconds, which a busy machine may sleep through. */
const NOTE_TOASTS = `window.toasts = new Set();
  new MutationObserver(() => {
    for (const toast of document.querySelectorAll(".toast")) toasts.add(toast.textContent.trim());
  }).observe(document, { subtree: true, childList: true, characterData: true });`;

/** One Chromium for the tests of a suite, each of which gets a profile of its own. */
export function sharedBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    // The full browser would also draw a window's own interface for each profile, which is slow.
    browser = await chromium.launch({ executablePath: Bun.which("chromium-headless-shell"), args: OFFLINE });
  });
  afterAll(() => browser.close());

  return async (url: string, options: BrowserContextOptions = {}) => {
    const context = await browser.newContext({ locale: "en-GB", reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    await context.addInitScript(NOTE_TOASTS);
    const page = await context.newPage();
    const visit = new Visit(page, new URL(url).origin);
    await page.goto(url);
    return visit;
  };
}

export class Visit {
  /** Errors in the browser's console, uncaught exceptions, and requests to anywhere else. */
  readonly complaints: string[] = [];

  constructor(
    readonly page: Page,
    origin: string,
  ) {
    page.on("console", (message) => message.type() === "error" && this.complaints.push(message.text()));
    page.on("pageerror", (error) => this.complaints.push(String(error)));
    page.on(
      "request",
      (request) => new URL(request.url()).origin !== origin && this.complaints.push(request.url()),
    );
  }

  /** In the open dialog, if there is one. That is decided at each try, since one may be about to open or close. */
  async click(role: "button" | "link", name: string) {
    const scope = this.page.locator("dialog[open], body:not(:has(dialog[open]))");
    await scope.getByRole(role, { name, exact: true }).first().click();
  }

  /** Resolves once the tenant's pages are shown. */
  async signIn({ token }: { token: string }) {
    await this.page.getByLabel("Token", { exact: true }).fill(token);
    await this.click("button", "Sign in");
    await this.page.locator(".layout").waitFor();
  }

  /** Waits until this toast has been shown, even if it has gone again. */
  async wasTold(text: string) {
    await eventually(
      async () => expect(await this.page.evaluate("[...toasts]")).toContain(text),
      PATIENCE_MS,
    );
  }

  sees(text: string | RegExp) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  async write(code: string) {
    await this.page.getByRole("textbox", { name: /^Code of/ }).click();
    await this.page.keyboard.press("Control+A");
    await this.page.keyboard.insertText(code);
  }

  async expectAccessible() {
    if (!(await this.page.evaluate("window.axe !== undefined"))) await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate("axe.run({ resultTypes: ['violations'] })");
    expect(violations.map(({ id, nodes }) => `${this.page.url()} ${id}: ${nodes[0].html}`)).toEqual([]);
  }

  /** The page reads its data again when the user comes back to it, which saves waiting for a poll. */
  async refresh() {
    await this.page.evaluate("dispatchEvent(new Event('visibilitychange'))");
  }

  async anotherTab(url = this.page.url()) {
    const visit = new Visit(await this.page.context().newPage(), new URL(url).origin);
    await visit.page.goto(url);
    return visit;
  }

  /**
   * `page.route` can resolve before Chromium starts intercepting, and then miss the next request. This waits until a
   * probe is intercepted. Interception is not always on, since Playwright then answers CORS preflights itself.
   */
  async route(...args: Parameters<Page["route"]>) {
    await this.page.route(PROBE, (route) => route.fulfill({ status: 204 }));
    await eventually(async () => expect(await this.page.evaluate(SEND_PROBE)).toBe(204), PATIENCE_MS);
    await this.page.route(...args);
  }

  /** A slow network: these requests do not reach the server until they are released. */
  async hold(method: string, pattern: string | RegExp) {
    const released = Promise.withResolvers<void>();
    const held = {
      count: 0,
      arrived: () =>
        eventually(() => expect(held.count, `No ${method} ${pattern} arrived.`).not.toBe(0), PATIENCE_MS),
      release: () => released.resolve(),
    };
    await this.route(pattern, async (route) => {
      if (route.request().method() !== method) return route.fallback();
      held.count++;
      await released.promise;
      await route.fallback();
    });
    return held;
  }

  /** Cuts the next such request, before the server gets it or after the server has answered. */
  async cut(method: string, pattern: string | RegExp, when: "before" | "after") {
    let isCut = false;
    await this.route(pattern, async (route) => {
      const request = route.request();
      if (isCut || request.method() !== method) return route.fallback();
      isCut = true;
      if (when === "after") {
        const answer = await fetch(request.url(), {
          method,
          headers: request.headers(),
          body: request.postDataBuffer(),
        });
        await answer.arrayBuffer();
      }
      await route.abort("connectionreset");
    });
  }

  async [Symbol.asyncDispose]() {
    await this.page.context().close();
  }
}

export const linkFor = (url: string, { token }: { token: string }) => `${url}/console/#token=${token}`;

/** Chromium itself reports each refusal that the page then explains. */
export const refusal = (status: number) =>
  expect.stringMatching(new RegExp(`^Failed to load resource.*${status}`));
