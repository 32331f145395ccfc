import type { Context } from "hono";
import { z } from "zod";
import { authorOf } from "#api/audit.ts";
import { json, jsonBody, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { queuesOf } from "#api/queues.ts";
import { authenticated, keyOf, readJson } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { triggerRequest } from "#api/v1/protocol.ts";
import type { WaitOptions } from "#api/v1/resource-service.ts";
import { reaches, requireFunction } from "#auth/principal.ts";
import { functionName } from "#functions/spec.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { unless, validated } from "#support/validation.ts";
import { validateSchedule } from "#triggers/cron.ts";
import type { FoundTrigger } from "./trigger-service.ts";
import { triggerTypes, triggerView } from "./trigger-view.ts";

const listQuery = z.object({ type: z.enum(triggerTypes).optional(), function: z.string().optional() });

const switchRequest = z.strictObject({ enabled: z.boolean() });

const named = {
  function: functionName,
  name: functionName.optional().describe("One is made up unless given."),
};
const { queue, max_retries } = triggerRequest.shape;
const newTrigger = z.discriminatedUnion("type", [
  z.strictObject({
    ...named,
    type: z.literal("queue"),
    queue: queue.unwrap().unwrap(),
    max_retries: max_retries.unwrap().unwrap().optional(),
  }),
  z.strictObject({
    ...named,
    type: z.literal("schedule"),
    cron: z.string().superRefine(unless(validateSchedule)),
  }),
]);

/** The operator usually takes a change up at once. If it does not, the answer says `pending`. */
const OPERATOR_WAIT_MS = 5000;

const shown = json(triggerView);

export function triggerOperations(services: Services) {
  const { triggers, queries } = services;
  const waitOf = (c: Context<ApiEnv>): WaitOptions => ({ ms: OPERATOR_WAIT_MS, signal: c.req.raw.signal });
  const bodyOf = async <T>(c: Context<ApiEnv>, schema: z.ZodType<T>): Promise<T> =>
    validated(schema, await readJson(c.req.raw, { bytes: 4096 }), "bad_request");

  /** A change to a weighted route is a change to each of its functions. */
  async function changeable(c: Context<ApiEnv>): Promise<FoundTrigger> {
    const trigger = await triggers.require(c.req.param("kind") ?? "", keyOf(c));
    for (const { name } of trigger.targets) requireFunction(c.var.principal, name);
    return trigger;
  }

  return new Router([authenticated(services)])
    .add(
      route("GET /triggers", { 200: json(z.array(triggerView)) }, { query: listQuery }),
      needs("read", "some"),
      "Lists every route, schedule and queue trigger, on or off, whichever tool made it.",
      async (c) => {
        const { type, function: wanted } = c.req.valid("query");
        const all = await triggers.list(c.var.tenant.namespace);
        const picked = all
          .filter((trigger) => trigger.type === (type ?? trigger.type))
          .filter(({ targets }) => !wanted || targets.some(({ name }) => name === wanted))
          .filter(({ targets }) => targets.every(({ name }) => reaches(c.var.principal, name)));
        return c.json(await triggers.viewsOf(picked));
      },
    )
    .add(
      route("POST /triggers", { 201: shown }, jsonBody(newTrigger)),
      changes("some", "trigger.create"),
      "Adds a queue trigger or a further schedule to a function, as a trigger of the sless API.",
      async (c) => {
        const { namespace } = c.var.tenant;
        const wanted = await bodyOf(c, newTrigger);
        requireFunction(c.var.principal, wanted.function);
        if (wanted.type === "queue") queuesOf(services);
        if (!services.hasOperator) throw new Problem("unavailable", coded("trigger_needs_operator"));
        if ((await queries.require({ namespace, name: wanted.function })).declared?.isJob)
          throw new Problem("conflict", coded("trigger_of_job_code", { name: wanted.function }));
        const fields = [
          `function=${wanted.function}`,
          wanted.type === "queue" ? `queue=${wanted.queue}` : "schedule",
        ];
        c.set("audit", { target: wanted.name ?? wanted.function, changes: fields });
        const trigger = await triggers.create(namespace, wanted, authorOf(c), waitOf(c));
        c.set("audit", { target: trigger.key.name, changes: fields });
        return c.json(await triggers.viewOf(trigger), 201);
      },
    )
    .add(
      route("PATCH /triggers/{kind}/{name}", { 200: shown }, jsonBody(switchRequest)),
      changes("some", "trigger.update"),
      "Switches a trigger off or on, and keeps its definition.",
      async (c) => {
        const { enabled } = await bodyOf(c, switchRequest);
        const trigger = await changeable(c);
        c.set("audit", { changes: [`${trigger.type}.enabled=${enabled}`] });
        return c.json(await triggers.viewOf(await triggers.setEnabled(trigger, enabled, waitOf(c))));
      },
    )
    .add(
      route("DELETE /triggers/{kind}/{name}", { 200: json(z.object({ deleted: z.literal(true) })) }),
      changes("some", "trigger.delete"),
      "Deletes a trigger of the kind `trigger`. Its queue and the queue's messages are kept.",
      async (c) => {
        await triggers.remove(await changeable(c), waitOf(c));
        return c.json({ deleted: true as const });
      },
    );
}
