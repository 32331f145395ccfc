// Asks the API server itself what each account may do, so that it does not matter which role grants it.

import type { ObjectKey } from "#store/store.ts";
import { mapInBatches } from "#support/async.ts";
import { READS_AT_ONCE, someOf } from "./check.ts";
import type { Cluster } from "./cluster.ts";

export interface Need {
  account: ObjectKey;
  /** As for `kubectl auth can-i`: `verb resource[.group][/name]`. The name may be a subresource. */
  action: string;
  namespace?: string;
}

const SUBRESOURCES = ["status", "log"];

/** Expands each `verbs resources` rule into every pair of a verb and a resource. */
export function needsOf(account: ObjectKey, rules: string[], namespace?: string): Need[] {
  return rules.flatMap((rule) => {
    const [verbs = [], targets = []] = rule.split(" ").map((part) => part.split(","));
    return verbs.flatMap((verb) =>
      targets.map((target) => ({ account, action: `${verb} ${target}`, namespace })),
    );
  });
}

/** Says which of the needs are not met, if any. */
export async function lacking(cluster: Cluster, needs: Need[]): Promise<string | undefined> {
  const answers = await mapInBatches(needs, READS_AT_ONCE, (need) => isMet(cluster, need));
  const unmet = needs.filter((_, index) => !answers[index]);
  const byAccount = Map.groupBy(unmet, ({ account }) => account.name);
  const sentences = [...byAccount].map(([account, needs]) => {
    const actions = needs.map(({ action, namespace }) => (namespace ? `${action} in ${namespace}` : action));
    return `${account} may not ${someOf(actions)}.`;
  });
  return sentences.join(" ") || undefined;
}

async function isMet({ client }: Cluster, { account, action, namespace }: Need): Promise<boolean> {
  const [, verb, resource, group = "", name] = action.match(/^(\w+) (\w+)(?:\.([^/]+))?(?:\/(.+))?$/) ?? [];
  const spec = {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${account.namespace}`],
    resourceAttributes: {
      verb,
      group,
      resource,
      namespace,
      [name && SUBRESOURCES.includes(name) ? "subresource" : "name"]: name,
    },
  };
  const { status } = await client.json<{ status: { allowed: boolean } }>({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    json: { spec },
  });
  return status.allowed;
}
