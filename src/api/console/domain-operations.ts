import type { Context } from "hono";
import { z } from "zod";
import { json, jsonBody, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { authenticated, readJson } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { domainView } from "#gateway/domains/protocol.ts";
import { say } from "#support/messages/index.ts";
import { validated } from "#support/validation.ts";

const target = z.strictObject({
  function: z.string(say("required")).describe("The function that answers there."),
});
const claim = target.extend({ host: z.string(say("required")).describe("Such as `shop.example.com`.") });

const shown = json(domainView);

async function bodyOf<T>(c: Context<ApiEnv>, schema: z.ZodType<T>): Promise<T> {
  return validated(schema, await readJson(c.req.raw, { bytes: 4096 }), "bad_request");
}

export function domainOperations(services: Services) {
  const { domains } = services;
  const hostIn = (c: Context<ApiEnv>): string => c.req.param("host") ?? "";
  return new Router([authenticated(services)])
    .add(
      route("GET /domains", { 200: json(z.array(domainView)) }),
      needs("read", "tenant"),
      "Lists custom domains.",
      async (c) => c.json(await domains.list(c.var.tenant.namespace)),
    )
    .add(
      route("POST /domains", { 201: shown }, jsonBody(claim)),
      changes("tenant", "domain.create"),
      "Claims a host for a function. It is served once the first record of `dns` is published.",
      async (c) => {
        const { host, function: name } = await bodyOf(c, claim);
        c.set("audit", { target: host, changes: [`function=${name}`] });
        return c.json(await domains.add({ namespace: c.var.tenant.namespace, name }, host), 201);
      },
    )
    .add(
      route("GET /domains/{host}", { 200: shown }),
      needs("read", "tenant"),
      "Shows a domain, with its `state` and the `dns` records to publish.",
      async (c) => c.json(await domains.show(c.var.tenant.namespace, hostIn(c))),
    )
    .add(
      route("PATCH /domains/{host}", { 200: shown }, jsonBody(target)),
      changes("tenant", "domain.update"),
      "Points a domain at another function, and keeps its verification and its certificate.",
      async (c) => {
        const { function: name } = await bodyOf(c, target);
        c.set("audit", { target: hostIn(c), changes: [`function=${name}`] });
        return c.json(await domains.move({ namespace: c.var.tenant.namespace, name }, hostIn(c)));
      },
    )
    .add(
      route("DELETE /domains/{host}", {
        200: json(z.object({ deleted: z.literal(true), host: z.string() })),
      }),
      changes("tenant", "domain.delete"),
      "Removes a domain.",
      async (c) => {
        c.set("audit", { target: hostIn(c) });
        await domains.remove(c.var.tenant.namespace, hostIn(c));
        return c.json({ deleted: true as const, host: hostIn(c) });
      },
    );
}
