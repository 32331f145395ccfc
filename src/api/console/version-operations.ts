import { z } from "zod";
import { authorOf } from "#api/audit.ts";
import { json, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { authenticated, keyOf } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import {
  describeWeights,
  rollbackBody,
  trafficBody,
  versionAskedIn,
  versionList,
  versionListOf,
  versionQuery,
  weightsAskedIn,
} from "#api/versions.ts";
import { rolloutProgress } from "#functions/rollout-progress.ts";
import { versionDiff } from "#functions/version-diff.ts";
import { functionView } from "./function-view.ts";

const shown = { 200: json(functionView) };

const diffQuery = z.object({
  from: versionQuery.unwrap(),
  to: versionQuery.unwrap(),
  path: z.string().optional().describe("Only this file, with more room for its lines."),
});

export function versionOperations(services: Services) {
  const { queries, commands, functions, rollouts } = services;
  return new Router([authenticated(services)])
    .add(
      route("GET /functions/{name}/versions", { 200: json(versionList) }),
      needs("read", "function"),
      "Lists the kept versions, newest first, with each one's author and changes.",
      async (c) => c.json(versionListOf(await queries.require(keyOf(c)))),
    )
    .add(
      route("GET /functions/{name}/diff", { 200: json(versionDiff) }, { query: diffQuery }),
      needs("read", "function"),
      "Compares the settings, variables and files of two kept versions. Secret values are left out.",
      async (c) => c.json(await functions.diff(await queries.require(keyOf(c)), c.req.valid("query"))),
    )
    .add(
      route("GET /functions/{name}/rollout", {
        200: json(z.object({ rollout: rolloutProgress.nullable() })),
      }),
      needs("read", "function"),
      "Shows the rollout that the latest change started, if any, with the calls of its current step.",
      async (c) => {
        const rollout = (await queries.require(keyOf(c))).live?.serving?.rollout;
        return c.json({ rollout: rollout ? await rollouts.progressOf(keyOf(c), rollout) : null });
      },
    )
    .add(
      route("POST /functions/{name}/rollback", shown, rollbackBody),
      changes("function", "function.rollback"),
      "Sends all traffic to `version`, with that version's variables. With no body, ends a split or a rollout if there is one, and otherwise goes to the previous version, so a second rollback undoes the first.",
      async (c) => {
        const view = await commands.rollBack(keyOf(c), await versionAskedIn(c.req.raw), authorOf(c));
        c.set("audit", { changes: describeWeights(view.traffic) });
        return c.json(view);
      },
    )
    .add(
      route("PUT /functions/{name}/traffic", shown, trafficBody),
      changes("function", "function.traffic"),
      "Splits the calls between kept versions, until the next new version or rollback. It ends any rollout.",
      async (c) => {
        const weights = await weightsAskedIn(c.req.raw);
        c.set("audit", { changes: describeWeights(weights) });
        return c.json(await commands.splitTraffic(keyOf(c), weights, authorOf(c)));
      },
    );
}
