// The routes of queues, which the console API and `/v1` both have.

import type { Context, MiddlewareHandler } from "hono";
import { z } from "zod";
import { anyBytes, json, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { keyOf, parseBody } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { MOST_READ } from "#queue/broker.ts";
import { type Content, type Message, textOrBase64 } from "#queue/message.ts";
import { invalidQueueName, type QueueKey } from "#queue/names.ts";
import { NO_BROKER, type Queues } from "#queue/queues.ts";
import { readBody, type SizeLimit } from "#support/bodies.ts";
import { say } from "#support/messages/index.ts";
import { isQueueName } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { traceContextIn } from "#support/trace-context.ts";
import { shownRequest, storedRequestIn } from "#triggers/async-calls.ts";

const text = z.string().nullable();

const queueView = z.object({ name: z.string(), waiting: z.int(), retrying: z.int(), dead: z.int() });

export const deadLetterView = z.object({
  id: z.string(),
  attempts: z.int(),
  cause: text,
  failed_at: text,
  content_type: text,
  method: z.string().optional().describe("Of an async call, as is `path`."),
  path: z.string().optional(),
  body: z.string().optional(),
  body_base64: z.string().optional().describe("In place of `body`, for one that is not UTF-8."),
});

export type QueueView = z.infer<typeof queueView>;
export type DeadLetter = z.infer<typeof deadLetterView>;

const deadQuery = z.object({ limit: z.coerce.number().int().min(1).max(MOST_READ).default(20) });

export function queuesOf({ queues }: Services): Queues {
  if (!queues) throw new Problem("unavailable", NO_BROKER);
  return queues;
}

export function queueRoutes(services: Services, guard: MiddlewareHandler<ApiEnv>) {
  const queues = (): Queues => queuesOf(services);
  const describe = async (key: QueueKey): Promise<QueueView> => ({
    name: key.name,
    ...(await queues().counts(key)),
  });

  const letterIn = (c: Context<ApiEnv>): string => {
    const id = c.req.param("id") ?? "";
    c.set("audit", { changes: [`id=${id}`] });
    return id;
  };

  return new Router([guard])
    .add(
      route("GET /", { 200: json(z.array(queueView)) }),
      needs("read", "tenant"),
      "Lists the queues.",
      async (c) => {
        const { namespace } = c.var.tenant;
        const names = queues().namesIn(namespace);
        return c.json(await Array.fromAsync(names, (name) => describe({ namespace, name })));
      },
    )
    .add(
      route("GET /{name}", { 200: json(queueView) }),
      needs("read", "tenant"),
      "Counts a queue's messages.",
      async (c) => c.json(await describe(keyOf(c))),
    )
    .add(
      route("DELETE /{name}", { 204: { description: "Deleted." } }),
      changes("tenant", "queue.delete"),
      "Deletes a queue.",
      async (c) => {
        await queues().delete(keyOf(c));
        return c.body(null, 204);
      },
    )
    .add(
      route("POST /{name}/messages", { 202: json(z.object({ id: z.string() })) }, { body: anyBytes }),
      needs("publish", "none"),
      "Publishes the request body as a message.",
      async (c) => {
        // The queue of a function's async calls takes nothing else, or `publish` would allow what `invoke` does.
        if (!isQueueName(keyOf(c).name)) throw invalidQueueName();
        const content = await contentOf(c.req.raw, queues().messageLimit);
        return c.json({ id: await queues().publish(keyOf(c), content) }, 202);
      },
    )
    .add(
      route("GET /{name}/dead-letters", { 200: json(z.array(deadLetterView)) }, { query: deadQuery }),
      needs("read", "tenant"),
      "Shows the messages that ran out of retries.",
      async (c) =>
        c.json((await queues().readDead(keyOf(c), c.req.valid("query").limit)).map(deadLetterViewOf)),
    )
    .add(
      route("POST /{name}/dead-letters/redrive", { 200: json(z.object({ moved: z.int() })) }),
      changes("tenant", "queue.redrive"),
      "Puts the dead letters back in the queue.",
      async (c) => c.json({ moved: await services.asyncCalls.redrive(keyOf(c)) }),
    )
    .add(
      route("DELETE /{name}/dead-letters", { 200: json(z.object({ deleted: z.int() })) }),
      changes("tenant", "queue.purge"),
      "Deletes the dead letters.",
      async (c) => c.json({ deleted: await queues().purgeDead(keyOf(c)) }),
    )
    .add(
      route("POST /{name}/dead-letters/{id}/redrive", { 200: json(z.object({ moved: z.int() })) }),
      changes("tenant", "queue.redrive"),
      "Puts one dead letter back in the queue.",
      async (c) => c.json({ moved: await services.asyncCalls.redrive(keyOf(c), letterIn(c)) }),
    )
    .add(
      route("DELETE /{name}/dead-letters/{id}", { 200: json(z.object({ deleted: z.int() })) }),
      changes("tenant", "queue.purge"),
      "Deletes one dead letter.",
      async (c) => c.json({ deleted: await queues().purgeDead(keyOf(c), letterIn(c)) }),
    );
}

/** Any bytes. But what claims to be JSON is checked now, while its sender can still be told. */
async function contentOf(request: Request, limit: SizeLimit): Promise<Content> {
  const contentType = request.headers.get("content-type") ?? undefined;
  const body = await readBody(request, limit);
  if (body.length > 0 && /^application\/json\s*(;|$)/i.test(contentType ?? ""))
    parseBody(new TextDecoder().decode(body), say("subject_message"));
  return { body, contentType, trace: traceContextIn(request.headers) };
}

export function deadLetterViewOf(message: Message): DeadLetter {
  const { id, failures, failure, body } = message;
  const request = storedRequestIn(message);
  const contentType = message.contentType ?? request?.headers["content-type"];
  return {
    id,
    attempts: failures,
    cause: failure?.cause ?? null,
    failed_at: failure ? new Date(failure.at).toISOString() : null,
    content_type: contentType ?? null,
    ...(request && shownRequest(request)),
    ...textOrBase64(body),
  };
}
