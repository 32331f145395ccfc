import { Hono } from "hono";
import { objectOperations } from "#api/objects/console-operations.ts";
import { authenticated } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { activityOperations } from "./activity-operations.ts";
import { functionOperations } from "./function-operations.ts";
import { historyOperations } from "./history-operations.ts";
import { openApiDocument } from "./openapi.ts";
import { perform } from "./operation.ts";
import { tenantOperations } from "./tenant-operations.ts";

const BASE = "/console/api";

export const consoleOperations = [
  ...tenantOperations,
  ...objectOperations,
  ...functionOperations,
  ...historyOperations,
  ...activityOperations,
];

export function consoleRoutes(services: Services): Hono<ApiEnv> {
  const { publicUrl, version } = services;
  const app = new Hono<ApiEnv>().basePath(BASE);
  app.get("/openapi.json", (c) =>
    c.json(openApiDocument(consoleOperations, { url: publicUrl + BASE, version })),
  );
  for (const operation of consoleOperations) {
    app.on(operation.method, operation.path.replace("{name}", ":name"), authenticated(services), (c) =>
      perform(operation, c, services),
    );
  }
  return app;
}
