import { afterAll, beforeAll, expect } from "bun:test";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];

/** One Chromium for the tests of a suite, each of which gets a profile of its own. */
export function sharedBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: Bun.which("chromium"), args: OFFLINE });
  });
  afterAll(() => browser.close());

  return async (url: string, options: BrowserContextOptions = {}) => {
    const context = await browser.newContext({ locale: "en-GB", reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(60_000);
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

  /** In the open dialog, if there is one. */
  async click(role: "button" | "link", name: string) {
    const dialog = this.page.getByRole("dialog");
    const scope = (await dialog.count()) > 0 ? dialog : this.page;
    await scope.getByRole(role, { name, exact: true }).first().click();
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

  /** A slow network: these requests do not reach the server until they are released. */
  async hold(method: string, pattern: string | RegExp) {
    const [arrived, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const held = { count: 0, arrived: arrived.promise, release: () => released.resolve() };
    await this.page.route(pattern, async (route) => {
      if (route.request().method() !== method) return route.fallback();
      held.count++;
      arrived.resolve();
      await released.promise;
      await route.fallback();
    });
    return held;
  }

  /** Cuts the next such request, before the server gets it or after the server has answered. */
  async cut(method: string, pattern: string | RegExp, when: "before" | "after") {
    let isCut = false;
    await this.page.route(pattern, async (route) => {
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
