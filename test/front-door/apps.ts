import { join } from "node:path";
import { readDirectory } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";

export async function codeOf(app: string) {
  const { files } = await readDirectory(join(import.meta.dir, "apps", app));
  return Object.fromEntries(files.map(({ path, content }) => [path, content]));
}

export const everything = (name: string) => ({ route: { url: `/${name}/*`, methods: ["*"] } });

/** Deploys an app of `apps/` at `/<app>/*`, and waits until every replica of the gateway is likely to know it. */
export async function deployApp(tenant: Tenant, app: string, settings: object = {}) {
  const runtime = app === "fastapi" ? "python" : "nodejs";
  await tenant.deploy(app, await codeOf(app), { runtime, ...everything(app), ...settings });
  return `${tenant.server.url}/fn/${tenant.namespace}/${app}`;
}

/** The newest call of that path below the route, once it is in the history. */
export function recorded(tenant: Tenant, name: string, path: string) {
  return eventually(async () => {
    const { items } = (await tenant.api(`GET /functions/${name}/invocations?limit=1000`)).body;
    const call = items.find((item) => item.path === `/fn/${tenant.namespace}/${name}${path}`);
    if (!call) throw new Error(`No call of ${path} is recorded.`);
    return call;
  }, 30_000);
}
