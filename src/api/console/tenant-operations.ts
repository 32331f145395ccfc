import { z } from "zod";
import type { Account } from "#api/deploy/protocol.ts";
import { languages } from "#languages/index.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { type Operation, operation } from "./operation.ts";
import * as results from "./results.ts";

export const tenantOperations: Operation[] = [
  operation({
    method: "POST",
    path: "/auth",
    summary: "Checks the token, and answers with its tenant.",
    result: results.account,
    handle: ({ tenant }, { publicUrl, idleKinds, queueTypes }): Account => ({
      ...tenant,
      base_url: publicUrl + tenantPrefixing.storedPath(tenant.namespace, ""),
      idle_kinds: idleKinds,
      queue_types: queueTypes,
    }),
  }),
  operation({
    method: "GET",
    path: "/languages",
    summary: "The languages, and for any that this installation cannot run, what would mend that.",
    result: z.array(results.languageRow),
    handle: (_, { languageStatus }) =>
      Promise.all(
        languages.map(async ({ name, aliases }) => ({
          name,
          aliases: [...aliases],
          available: true,
          ...(await languageStatus?.(name)),
        })),
      ),
  }),
];
