// Routes for which Fission's router picks the function, so that its canaries can count the answers.

import type { Route } from "#functions/route.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import { Problem } from "#support/problem.ts";
import type { RequestPath } from "./path.ts";

export function weightedCallOf(
  { key, targets, routerPath }: Route,
  access: "public" | "private",
  { path, search }: { path: RequestPath; search: string },
): InvokeRequest["weighted"] {
  if (!routerPath) return undefined;
  // Access cannot depend on which function is picked.
  if (access === "private")
    throw new Problem(
      "forbidden",
      "A weighted route cannot lead to a private function. Make it public, or take it out of the weights.",
    );
  // The router matches the path again, decoded, and could then find another route.
  if (/%2f/i.test(path.raw))
    throw new Problem("bad_request", "The path of a weighted route must not hold %2F.");
  const weights = Object.fromEntries(targets.map(({ name, weight }) => [name, weight]));
  return { route: key, weights, routerPath: routerPath(path) + search };
}

/** The target with most weight. A call is recorded under it if the runner cannot tell which one answered. */
export function heaviestOf({ targets }: Route): string {
  return targets.reduce((heaviest, target) => (target.weight > heaviest.weight ? target : heaviest)).name;
}
