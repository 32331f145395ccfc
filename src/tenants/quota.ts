import { z } from "zod";
import { MB } from "#support/bodies.ts";
import { parseQuantity } from "#support/quantity.ts";
import { withoutNullish } from "#support/records.ts";

export const quantity = z
  .string()
  .refine((text) => parseQuantity(text) !== undefined, "must be a quantity, such as 2, 500m or 4Gi");
const count = z.int("must be a whole number").min(0, "must be at least 0");

const quota = z.strictObject({
  /** Candidates are not counted. */
  functions: count,
  pods: count,
  requestsCpu: quantity,
  requestsMemory: quantity,
  limitsCpu: quantity,
  limitsMemory: quantity,
  packages: count,
});

export type Quota = z.infer<typeof quota>;
export const quotaChanges = quota.partial();

export type Resources = Pick<Quota, "requestsCpu" | "requestsMemory" | "limitsCpu" | "limitsMemory">;

/** What the LimitRange gives a container that asks for nothing. */
export const defaultContainer: Resources = {
  requestsCpu: "100m",
  requestsMemory: "64Mi",
  limitsCpu: "500m",
  limitsMemory: "256Mi",
};

/** Fission's chart gives the sidecar of every pod these requests, and no limits. */
const fetcherRequests = { requestsCpu: "10m", requestsMemory: "16Mi" };
/** Room for a compiler, which needs more than a function does. */
const builder: Resources = {
  requestsCpu: "100m",
  requestsMemory: "256Mi",
  limitsCpu: "1",
  limitsMemory: "1Gi",
};

/** A redeploy needs pods for the old version until it idles out, for the candidate, and for the new version. */
const PODS_PER_FUNCTION = 3;
export const DEFAULT_KEPT_VERSIONS = 10;
/** Besides the kept ones: the live version, one that shares its calls, a failed one that is kept for its log, and the one being deployed. */
const PACKAGES_PER_FUNCTION = 4;
/** There is one Environment per language, each with a pooled pod and a builder. */
const ENVIRONMENTS = 6;
/** Perl's has version 1, whose pool Fission gives three pods, whatever its `poolsize`. */
const MORE_POOLED_PODS = 2;

/** The pods that a tenant's Environments keep running, if its functions are in as many languages as can be. */
export function standingPods(functions: number): { pooled: number; builders: number } {
  const environments = Math.min(Math.max(functions, 1), ENVIRONMENTS);
  return { pooled: environments + MORE_POOLED_PODS, builders: environments };
}

/** The default is enough to redeploy all functions at once while each is being called. */
export function defaultQuota(
  maxFunctions: number,
  overrides: Partial<Quota> = {},
  container: Resources = defaultContainer,
  keptVersions = DEFAULT_KEPT_VERSIONS,
): Quota {
  const functions = overrides.functions ?? maxFunctions;
  const { pooled, builders } = standingPods(functions);
  const runtimes = functions * PODS_PER_FUNCTION + pooled;
  const pods = runtimes + builders;
  const fetcher = { ...container, ...fetcherRequests };
  const derived = quotaFrom(functions, (field) => {
    if (field === "pods") return pods;
    if (field === "packages") return Math.max(functions, 1) * (PACKAGES_PER_FUNCTION + keptVersions);
    return (
      runtimes * amountOf(container[field]) +
      builders * Math.max(amountOf(builder[field]), amountOf(container[field])) +
      pods * amountOf(fetcher[field])
    );
  });
  return { ...derived, ...withoutNullish(overrides) };
}

/** Returns a tenant's overrides, with the other limits scaled from the defaults by its number of functions. */
export function quotaWith(defaults: Quota, own: Partial<Quota>): Quota {
  const { functions = defaults.functions } = own;
  if (functions === defaults.functions) return { ...defaults, ...withoutNullish(own) };
  const [usual, needed] = [defaultQuota(defaults.functions), defaultQuota(functions)];
  const scaled = quotaFrom(
    functions,
    (field) => (amountOf(defaults[field]) * amountOf(needed[field])) / amountOf(usual[field]),
  );
  return { ...scaled, ...withoutNullish(own) };
}

function quotaFrom(functions: number, amount: (field: Exclude<keyof Quota, "functions">) => number): Quota {
  return {
    functions,
    pods: roundUp(amount("pods")),
    requestsCpu: `${roundUp(amount("requestsCpu") * 1000)}m`,
    requestsMemory: `${roundUp(amount("requestsMemory") / MB)}Mi`,
    limitsCpu: `${roundUp(amount("limitsCpu") * 1000)}m`,
    limitsMemory: `${roundUp(amount("limitsMemory") / MB)}Mi`,
    packages: roundUp(amount("packages")),
  };
}

export function amountOf(figure: string | number): number {
  return parseQuantity(figure) ?? 0;
}

/** A floating-point error must not add a whole unit. */
function roundUp(amount: number): number {
  return Math.ceil(Number(amount.toPrecision(12)));
}
