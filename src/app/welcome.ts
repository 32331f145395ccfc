import { bundleOf } from "#bundle/index.ts";
import { functionSpec } from "#functions/spec.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import type { Server } from "./create-server.ts";
import type { Stores } from "./stores.ts";

const CODE = `export default async ({ request }) => ({
  body: { message: \`Hello, \${request.query.name ?? "world"}! sless is running.\` },
});
`;

/** Deploys the example, for a tenant of its own so that the user's starts empty. Answers with its path. */
export async function deployWelcome(
  { functions }: Server,
  { names, tenants }: Stores,
  signal: AbortSignal,
): Promise<string> {
  const tenant = names.tenantOf("sless-example");
  const { namespace } = tenant;
  await tenants.ensure(tenant);
  const route = { url: "/welcome", methods: ["GET"] };
  await functions.deploy({
    key: { namespace, name: "welcome" },
    mode: "either",
    settings: functionSpec.parse({ runtime: "nodejs", route }),
    code: bundleOf([{ path: "index.mjs", content: Buffer.from(CODE), executable: false }]),
    signal,
    timeoutMs: 60_000,
    report() {},
  });
  return tenantPrefixing.storedPath(namespace, route.url);
}
