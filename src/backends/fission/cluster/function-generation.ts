// With dynamic tenancy, Fission 1.27 books a call to a pooled pod under the Function's latest resource version, and releases
// it under the one that the router saw when the generation last changed. If those differ, the pod fills up for good.
// So every write of a pooled Function must make a new generation. The chart keeps Fission from writing its status.
import { isDeepStrictEqual } from "node:util";
import { isAlwaysOn } from "#backends/fission/always-on.ts";
import type { FissionFunction } from "#backends/fission/objects/kinds.ts";

/** Fission has the field `resourceversion` for this purpose, and its own builder sets it likewise. */
export function asNewGeneration(current: FissionFunction, wanted: FissionFunction): FissionFunction {
  const { packageref } = wanted.spec.package;
  if (!packageref || isAlwaysOn(wanted) || isDeepStrictEqual(marksOf(current), marksOf(wanted)))
    return wanted;
  const changed = structuredClone(wanted);
  changed.spec.package.packageref = { ...packageref, resourceversion: current.metadata.resourceVersion };
  return changed;
}

function marksOf({ metadata }: FissionFunction): unknown {
  return [metadata.labels ?? {}, metadata.annotations ?? {}];
}
