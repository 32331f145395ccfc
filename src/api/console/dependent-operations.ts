import { z } from "zod";
import { fissionDependentsOf } from "#api/objects/dependents.ts";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated, keyOf } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import { type Principal, reaches } from "#auth/principal.ts";
import { type Dependent, dependent } from "#functions/dependents.ts";
import type { ObjectKey } from "#store/store.ts";

export function dependentOperations(services: Services) {
  return new Router([authenticated(services)]).add(
    route("GET /functions/{name}/dependents", { 200: json(z.object({ items: z.array(dependent) })) }),
    needs("read", "function"),
    "Lists the routes, schedules, queues, domains, jobs and functions that depend on the function, besides its own route and schedule, with the `outcome` for each if the function is deleted.",
    async (c) => {
      await services.queries.require(keyOf(c));
      const all = await dependentsOf(services, keyOf(c));
      return c.json({ items: all.map((item) => asSeenBy(c.var.principal, item)) });
    },
  );
}

async function dependentsOf(
  { storeOf, declarations, domains, queries }: Services,
  key: ObjectKey,
): Promise<Dependent[]> {
  const [objects, hosts, functions] = await Promise.all([
    fissionDependentsOf(storeOf(key.namespace), key),
    domains.list(key.namespace),
    queries.list(key.namespace),
  ]);
  const others = functions.filter(({ name }) => name !== key.name);
  const orphaned = (kind: Dependent["kind"], name: string): Dependent => ({
    kind,
    name,
    outcome: "orphaned",
  });
  return [
    ...objects,
    ...declarations.dependentsOf(key),
    ...hosts.filter((domain) => domain.function === key.name).map(({ host }) => orphaned("domain", host)),
    ...others.filter((fn) => fn.on_failure === key.name).map(({ name }) => orphaned("on_failure", name)),
    ...others
      .filter((fn) => fn.can_invoke?.includes(key.name))
      .map(({ name }) => orphaned("can_invoke", name)),
  ];
}

/** A key that is limited to some functions is warned too, but learns no names beyond those. */
function asSeenBy(principal: Principal, item: Dependent): Dependent {
  const { kind, name, outcome } = item;
  const isOwnFunction = (kind === "on_failure" || kind === "can_invoke") && reaches(principal, name ?? "");
  return !principal.functions || isOwnFunction ? item : { kind, name: null, outcome };
}
