// The cluster has no way out. Its builds get real packages through a unix socket, behind which a process outside it
// reads from this machine's own npm registry and Python index, and from nothing else.
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { publicPythonIndex } from "#test/registries.ts";
import { NODE_ADDRESS } from "../harness/layout.ts";

async function configuredUrls() {
  const pip = await Bun.$`python3 -m pip config get global.index-url`.text().catch(publicPythonIndex);
  const npm = await Bun.$`npm config get registry`.text();
  return [npm, process.env.PIP_INDEX_URL ?? pip].map((url) => url.trim().replace(/\/?$/, "/"));
}

async function relay(url: string, accept: string, rewrite?: (text: string) => string) {
  const response = await fetch(url, { headers: { accept } });
  const headers = { "content-type": response.headers.get("content-type") ?? "" };
  const body = rewrite ? rewrite(await response.text()) : await response.bytes();
  return new Response(body, { status: response.status, headers });
}

/** Runs outside the cluster. Answers with the variable by which `startRegistries` finds it. */
export async function relayRegistries() {
  const [npm, pip] = await configuredUrls();
  /** The files that the index has linked to, by the path under which they are offered. */
  const files = new Map<string, string>();
  const offer = (link: string, page: string) => {
    const { origin, pathname, hash } = new URL(link, page);
    for (const path of [pathname, `${pathname}.metadata`]) files.set(`/files${path}`, origin + path);
    return `/files${pathname}${hash}`;
  };

  const routes = {
    "/npm/*"({ url, headers }: Request) {
      const target = npm + new URL(url).pathname.slice("/npm/".length);
      const relink = (text: string) => text.replaceAll(npm, `${headers.get("x-origin")}/npm/`);
      return relay(target, headers.get("accept"), target.endsWith(".tgz") ? undefined : relink);
    },
    "/simple/*"({ url }: Request) {
      const page = pip + new URL(url).pathname.slice("/simple/".length);
      return relay(page, "text/html", (text) =>
        text.replace(/(?<=href=")[^"]+/g, (link) => offer(link, page)),
      );
    },
    "/files/*"({ url }: Request) {
      const file = files.get(new URL(url).pathname);
      return file ? relay(file, "*/*") : new Response(null, { status: 404 });
    },
  };
  const unix = join(scratchDirectory(), "registries.sock");
  Bun.serve({ unix, routes, idleTimeout: 120 }).unref();
  return { SLESS_TEST_REGISTRIES: unix };
}

/** Runs inside the cluster, where pods can reach it. */
export function startRegistries() {
  const server = Bun.serve({
    hostname: NODE_ADDRESS,
    port: 0,
    idleTimeout: 120,
    fetch: ({ url, headers }) =>
      fetch(url, {
        unix: process.env.SLESS_TEST_REGISTRIES,
        headers: { accept: headers.get("accept") ?? "*/*", "x-origin": server.url.origin },
      }),
  });
  return {
    settings: { SLESS_NPM_REGISTRY: `${server.url}npm/`, SLESS_PIP_INDEX_URL: `${server.url}simple/` },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
