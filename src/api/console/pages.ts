// The web console's own files. They hold nothing of a tenant's, so they need no token.

import { join } from "node:path";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import type { Services } from "#api/services.ts";
import { offerOf, type SignInOptions } from "#auth/sign-in.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { providerOrigins } from "./provider-origins.ts";

/** Requests go only to this origin and the identity provider, and no markup that slipped into a page could run. */
function policyWith(nonce: string, providers: string[]): string {
  return [
    "default-src 'self'",
    ["connect-src 'self'", ...providers].join(" "),
    `style-src 'self' 'nonce-${nonce}'`,
    // Chromium itself sets one when typing replaces highlighted text.
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

const HEADERS = { "cache-control": "no-cache", "x-content-type-options": "nosniff" };

export function consolePages({
  consoleDirectory: directory,
  signIn,
}: Pick<Services, "consoleDirectory" | "signIn">): Hono {
  const open = async (name: string): Promise<Bun.BunFile> => {
    const file = Bun.file(join(directory, name));
    if (await file.exists()) return file;
    throw new Problem("not_found", coded("no_such_console_file", { name }));
  };

  const origins = providerOrigins(signIn);
  const options: SignInOptions = { openid: signIn ? offerOf(signIn) : null };

  return new Hono()
    .get("/console", (c) => c.redirect("console/"))
    .get("/console/", async (c) => {
      const nonce = crypto.randomUUID();
      const page = await (await open("index.html")).text();
      return c.html(page.replace("%NONCE%", nonce), 200, {
        ...HEADERS,
        "content-security-policy": policyWith(nonce, await origins()),
        // A function's page that opens the console gets no handle on its window.
        "cross-origin-opener-policy": "same-origin",
        "referrer-policy": "no-referrer",
      });
    })
    .get("/console/sign-in.json", (c) => c.json(options, 200, HEADERS))
    .get("/console/:file{[\\w-]+\\.(?:js|css|svg)}", compress(), etag({ weak: true }), async (c) => {
      const file = await open(c.req.param("file"));
      return c.body(await file.bytes(), 200, { ...HEADERS, "content-type": file.type });
    });
}
