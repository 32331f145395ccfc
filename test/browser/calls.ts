// What the tests of history, logs and the test panel share.
import type { Page } from "playwright-core";
import { sharedServer, type Tenant } from "#test/server.ts";
import { linkFor, sharedBrowser } from "./browser.ts";

/** The query says what it prints, waits for and answers. */
export const scripted = (word = "one") => ({
  "index.mjs": `import { execSync } from "node:child_process";
  export default { async fetch(request) {
    const query = new URL(request.url).searchParams;
    const say = query.get("say") ?? "line";
    const count = Number(query.get("lines") ?? 1);
    if (count > 0) console.log(Array.from({ length: count }, (_, index) => say + " " + (index + 1)).join("\\n"));
    if (query.has("child")) execSync("echo from a child", { stdio: "inherit" });
    if (query.has("gate")) await fetch(query.get("gate"));
    const attempt = request.headers.get("x-sless-attempt") ?? 1;
    if (attempt <= Number(query.get("fail"))) throw new Error("no stock at try " + attempt);
    const headers = [["set-cookie", "a=1"], ["set-cookie", "b=2"]];
    const echo = ["${word}", request.headers.get("authorization")].filter(Boolean).join(" ");
    return new Response(query.has("hex") ? Buffer.from(query.get("hex"), "hex") : echo, { headers });
  } };`,
});

export function sharedConsole(environment: Record<string, string> = {}) {
  const server = sharedServer(environment);
  const open = sharedBrowser();
  return {
    server,
    /** A new tenant, whose function `f` is `scripted`. */
    async tenantWithFunction(settings: object = {}) {
      const tenant = await server.tenant();
      await tenant.deploy("f", scripted(), settings);
      return tenant;
    },
    async openAt(tenant: Tenant, address: string, options = {}) {
      const visit = await open(linkFor(server.url, tenant), options);
      await visit.page.getByRole("heading", { level: 1 }).waitFor();
      await visit.page.goto(`${server.url}/console/#${address}`);
      return visit;
    },
  };
}

/** Calls `f`, and gives the request's id. */
export async function called(tenant: Tenant, query = "") {
  const response = await tenant.call(`/f?${query}`);
  await response.arrayBuffer();
  return response.headers.get("x-request-id") ?? "";
}

export const filtersOf = (page: Page) => Object.fromEntries(new URLSearchParams(page.url().split("?")[1]));

export const selectionOf = (page: Page) => page.evaluate("getSelection().toString().trim()");

export async function downloaded(page: Page, button: string) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button, exact: true }).click(),
  ]);
  return Bun.file(await download.path());
}
