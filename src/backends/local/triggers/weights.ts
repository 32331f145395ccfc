import type { Canary } from "#backends/fission/objects/kinds.ts";

export type Weights = Record<string, number>;

/** The new function's calls through a canary's trigger, in one window. */
export interface Tally {
  calls: number;
  errors: number;
}

export interface CanaryStep {
  weights: Weights;
  status: "pending" | "succeeded" | "failed";
}

/** The function whose share holds `draw`, which is at least 0 and below 1. None if every weight is 0. */
export function pickByWeight(weights: Weights, draw: number): string | undefined {
  let rest = Math.floor(draw * Object.values(weights).reduce((sum, weight) => sum + weight, 0));
  for (const [name, weight] of Object.entries(weights)) {
    if (rest < weight) return name;
    rest -= weight;
  }
  return undefined;
}

/** What a canary does at the end of a window. */
export function nextStep(spec: Canary["spec"], weights: Weights, { calls, errors }: Tally): CanaryStep {
  const { newfunction, oldfunction, weightincrement = 0, failurethreshold = 0 } = spec;
  const weightOf = (name: string): number => (Object.hasOwn(weights, name) && weights[name]) || 0;
  const split = (toNew: number, toOld: number): Weights => ({
    ...weights,
    [newfunction]: toNew,
    [oldfunction]: toOld,
  });

  // Fission drops the fraction before it compares.
  if (calls > 0 && Math.floor((100 * errors) / calls) > failurethreshold) {
    return { weights: split(0, 100), status: "failed" };
  }
  // A function with no share can get no calls, so its first step needs none.
  if (calls === 0 && weightOf(newfunction) > 0) return { weights, status: "pending" };

  const raised = weightOf(newfunction) + weightincrement;
  if (raised >= 100) return { weights: split(100, 0), status: "succeeded" };
  return { weights: split(raised, Math.max(0, weightOf(oldfunction) - weightincrement)), status: "pending" };
}
