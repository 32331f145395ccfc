import type { Context } from "hono";
import { authorOf } from "#api/audit.ts";
import { json, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import {
  describeWeights,
  rollbackBody,
  trafficBody,
  versionAskedIn,
  versionList,
  versionListOf,
  weightsAskedIn,
} from "#api/versions.ts";
import {
  beingDeployed,
  DEPLOY_TIMEOUT_MS,
  type DeployContext,
  type FunctionDescription,
} from "#functions/deploy-request.ts";
import type { ObjectKey } from "#store/store.ts";
import { type WorkloadView, workloadView } from "./protocol.ts";
import type { ResourceMapping } from "./resource-mapping.ts";

const shown = { 200: json(workloadView) };

/** The versions of a Function or a Service. */
export function versionRoutes(
  { resources, functions, signal }: Services,
  mapping: ResourceMapping,
  keyOf: (c: Context<ApiEnv>) => ObjectKey,
): Router {
  const show = (c: Context<ApiEnv>): Promise<WorkloadView> =>
    resources.show(mapping, keyOf(c)) as Promise<WorkloadView>;

  async function moveTraffic(
    c: Context<ApiEnv>,
    move: (context: DeployContext) => Promise<FunctionDescription>,
  ): Promise<WorkloadView> {
    const { settled, rollout_status } = await show(c);
    if (!settled && rollout_status?.state !== "running") throw beingDeployed(keyOf(c));
    const { traffic = {} } = await move({
      key: keyOf(c),
      signal,
      timeoutMs: DEPLOY_TIMEOUT_MS,
      author: authorOf(c),
      report() {},
    });
    c.set("audit", { changes: describeWeights(traffic) });
    return show(c);
  }

  return new Router()
    .add(
      route("GET /{name}/versions", { 200: json(versionList) }),
      needs("read", "function"),
      "Lists the kept versions, newest first.",
      async (c) => {
        await show(c);
        return c.json(versionListOf(await functions.read(keyOf(c))));
      },
    )
    .add(
      route("POST /{name}/rollback", shown, rollbackBody),
      changes("function", "function.rollback"),
      "Goes back to `version`, and responds once it is serving. With no body, ends a split or a rollout if there is one, and otherwise goes to the previous version.",
      async (c) => {
        const number = await versionAskedIn(c.req.raw);
        return c.json(await moveTraffic(c, (context) => functions.rollBack(context, { number })));
      },
    )
    .add(
      route("PUT /{name}/traffic", shown, trafficBody),
      changes("function", "function.traffic"),
      "Splits the calls between kept versions, until the next new version or rollback.",
      async (c) => {
        const weights = await weightsAskedIn(c.req.raw);
        return c.json(await moveTraffic(c, (context) => functions.splitTraffic(context, weights)));
      },
    );
}
