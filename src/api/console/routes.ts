import { Hono } from "hono";
import { authenticated } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import type { Account } from "#fission/deploy/wire.ts";
import { tenantCodec } from "#tenancy/codec.ts";

export function consoleRoutes(services: Services): Hono<ApiEnv> {
  return new Hono<ApiEnv>()
    .basePath("/console/api")
    .use(authenticated(services))
    .post("/auth", (c) => {
      const { tenant } = c.var;
      const base_url = services.publicUrl + tenantCodec.storedPath(tenant.namespace, "");
      return c.json({ ...tenant, base_url, idle_kinds: services.idleKinds } satisfies Account);
    });
}
