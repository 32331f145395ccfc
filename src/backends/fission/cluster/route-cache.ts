import { HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { routeOfTrigger } from "#backends/fission/routes.ts";
import { annotations, isCandidate } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { annotate } from "#store/writes.ts";
import { ignoring } from "#support/problem.ts";

/**
 * Fission's router keeps a copy of the Function for each version of each trigger. Before 1.25 a change of the Function
 * drops only one copy, so its other routes go on serving the old code. A trigger that is written gets a new copy.
 * Call this once the router knows of the change. It says whether the function has a trigger.
 */
export async function refreshTriggers(store: ObjectStore, { namespace, name }: ObjectKey): Promise<boolean> {
  const { items } = await store.list(HttpTriggers, { namespace, containing: `"${name}"` });
  const triggers = items.filter(
    (trigger) =>
      !isCandidate(trigger) && routeOfTrigger(trigger).targets.some((target) => target.name === name),
  );
  const marks = { [annotations.refreshedFor]: `${name} at ${new Date().toISOString()}` };
  for (const { metadata } of triggers)
    await annotate(store, HttpTriggers, metadata, marks).catch(ignoring("not_found"));
  return triggers.length > 0;
}
