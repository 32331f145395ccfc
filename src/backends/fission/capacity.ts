// How many calls a Function takes at once, read from its object.
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import type { Environment, FissionFunction } from "#backends/fission/objects/kinds.ts";
import { type Capacity, MANY_CALLS, prefetchFor } from "#invocation/capacity.ts";
import { languageOfImage } from "#languages/index.ts";
import { annotations, isCandidate, isSimple } from "#store/labels.ts";

export function maxScaleOf({ spec }: FissionFunction): number {
  const { ExecutorType, MaxScale } = spec.InvokeStrategy.ExecutionStrategy ?? {};
  return (ExecutorType === "newdeploy" ? MaxScale : spec.concurrency) || 1;
}

/** A plain Function has none. Release 0.1.20 recorded no concurrency, so for its functions the language tells. */
export function capacityOf(fn: FissionFunction, environment: Environment | undefined): Capacity | undefined {
  if (!isSimple(fn) && !isCandidate(fn)) return undefined;
  return {
    concurrency:
      Number(fn.metadata.annotations?.[annotations.concurrency]) || usualConcurrencyIn(environment),
    maxScale: maxScaleOf(fn),
    timeoutMs: (fn.spec.functionTimeout || functionDefaults.functionTimeout) * 1000,
  };
}

export function prefetchOf(fn: FissionFunction, environment: Environment | undefined): number {
  return prefetchFor(capacityOf(fn, environment) ?? { concurrency: usualConcurrencyIn(environment) });
}

function usualConcurrencyIn(environment: Environment | undefined): number {
  return environment && languageOfImage(environment.spec.runtime.image)?.isSerial ? 1 : MANY_CALLS;
}
