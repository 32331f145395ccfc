// Takes a function out of the routes that it shares. Fission serves none of a route's functions once one is missing.
import { Canaries, type Canary, type HttpTrigger, HttpTriggers } from "#backends/fission/objects/kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { ignoring } from "#support/problem.ts";

type Weights = Record<string, number>;

/** The weights of the route's other functions, as percentages. Nothing unless this one is among them. */
export function weightsWithout({ spec: { functionref } }: HttpTrigger, name: string): Weights | undefined {
  const weights = (functionref.type === "function-weights" && functionref.functionweights) || {};
  if (!Object.hasOwn(weights, name)) return undefined;
  const others = Object.entries(weights).filter(([other]) => other !== name);
  // Functions that all stood by with no weight share the calls evenly.
  return asPercentages(
    others.some(([, weight]) => weight > 0) ? others : others.map(([other]) => [other, 1]),
  );
}

/** Each is rounded as a share of what is left, so they add up to 100. */
function asPercentages(weights: [string, number][]): Weights {
  let [weightLeft, percentLeft] = [weights.reduce((sum, [, weight]) => sum + weight, 0), 100];
  return Object.fromEntries(
    weights.map(([name, weight]) => {
      const percent = weight && Math.round((percentLeft * weight) / weightLeft);
      [weightLeft, percentLeft] = [weightLeft - weight, percentLeft - percent];
      return [name, percent];
    }),
  );
}

/** Whether its next step would give this function a weight again. */
export function isMovingCallsOf({ spec, status }: Canary, name: string): boolean {
  return (status?.status || "pending") === "pending" && [spec.oldfunction, spec.newfunction].includes(name);
}

/** A route that has no other function is removed. */
export async function leaveWeightedRoutes(store: ObjectStore, { namespace, name }: ObjectKey): Promise<void> {
  const selection = { namespace, containing: `"${name}"` };
  // The operator, which may be the first to find a function expired, has no access to these.
  const canaries = await store.list(Canaries, selection).catch(ignoring("forbidden"));
  for (const canary of canaries?.items ?? [])
    if (isMovingCallsOf(canary, name)) await store.delete(Canaries, canary.metadata);
  await retryOnConflict(async () => {
    for (const trigger of (await store.list(HttpTriggers, selection)).items) {
      const functionweights = weightsWithout(trigger, name);
      if (!functionweights) continue;
      trigger.spec.functionref = { ...trigger.spec.functionref, functionweights };
      if (Object.keys(functionweights).length > 0) await store.update(HttpTriggers, trigger);
      else await store.delete(HttpTriggers, trigger.metadata);
    }
  });
}
