import { bundleOf } from "#bundle/index.ts";
import { functionSettings } from "#functions/spec.ts";
import { tenantCodec } from "#tenants/tenant-prefixing.ts";
import type { Platform } from "./create-server.ts";
import type { Estate } from "./stores.ts";

const CODE = `export default async ({ request }) => ({
  body: { message: \`Hello, \${request.query.name ?? "world"}! sless is running.\` },
});
`;

/** Deploys the example, for a tenant of its own so that the user's starts empty. Answers with its path. */
export async function deployWelcome(
  { deployer }: Platform,
  { names, tenants }: Estate,
  signal: AbortSignal,
): Promise<string> {
  const tenant = names.tenantOf("sless-example");
  const { namespace } = tenant;
  await tenants.ensure(tenant);
  const route = { url: "/welcome", methods: ["GET"] };
  await deployer.deploy({
    key: { namespace, name: "welcome" },
    mode: "either",
    settings: functionSettings.parse({ runtime: "nodejs", route }),
    code: bundleOf([{ path: "index.mjs", content: Buffer.from(CODE), executable: false }]),
    signal,
    timeoutMs: 60_000,
    report() {},
  });
  return tenantCodec.storedPath(namespace, route.url);
}
