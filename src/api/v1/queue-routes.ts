import { type Context, Hono } from "hono";
import { z } from "zod";
import { authenticated, parseBody } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { type Broker, NO_BROKER } from "#queue/broker.ts";
import { purgeDead, readDead, redriveDead } from "#queue/dead-letters.ts";
import { type Content, type Message, textOrBase64 } from "#queue/message.ts";
import type { QueueKey } from "#queue/topology.ts";
import { readBody, type SizeLimit } from "#support/bodies.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";

const deadQuery = z.object({ limit: z.coerce.number().int().min(1).max(100).default(20) });

export function queueRoutes(services: Services): Hono<ApiEnv> {
  const broker = (): Broker => {
    if (!services.broker) throw new Problem("unavailable", NO_BROKER);
    return services.broker;
  };
  const describe = async (key: QueueKey): Promise<object> => {
    const { waiting, retrying, dead } = await broker().counts(key);
    return { name: key.name, waiting, retrying, dead };
  };

  return new Hono<ApiEnv>()
    .basePath("/v1/namespaces/:namespace/queues")
    .use(authenticated(services, { provisions: false }))
    .get("/", async (c) => {
      const { namespace } = c.var.tenant;
      return c.json(
        await Array.fromAsync(broker().namesIn(namespace), (name) => describe({ namespace, name })),
      );
    })
    .get("/:name", async (c) => c.json(await describe(keyOf(c))))
    .delete("/:name", async (c) => {
      await broker().delete(keyOf(c));
      return c.body(null, 204);
    })
    .post("/:name/messages", async (c) => {
      const content = await contentOf(c.req.raw, broker().messageLimit);
      return c.json({ id: await broker().publish(keyOf(c), content) }, 202);
    })
    .get("/:name/dead-letters", async (c) => {
      const { limit } = validated(deadQuery, c.req.query(), "bad_request");
      return c.json((await readDead(broker(), keyOf(c), limit)).map(deadLetterView));
    })
    .post("/:name/dead-letters/redrive", async (c) =>
      c.json({ moved: await redriveDead(broker(), keyOf(c)) }),
    )
    .delete("/:name/dead-letters", async (c) => c.json({ deleted: await purgeDead(broker(), keyOf(c)) }));
}

function keyOf(c: Context<ApiEnv>): QueueKey {
  return { namespace: c.var.tenant.namespace, name: c.req.param("name") ?? "" };
}

/** Any bytes. But what claims to be JSON is checked now, while its sender can still be told. */
async function contentOf(request: Request, limit: SizeLimit): Promise<Content> {
  const contentType = request.headers.get("content-type") ?? undefined;
  const body = await readBody(request, limit);
  if (body.length > 0 && /^application\/json\s*(;|$)/i.test(contentType ?? ""))
    parseBody(new TextDecoder().decode(body), "The message");
  return { body, contentType };
}

function deadLetterView({ id, failures, failure, contentType, body }: Message): object {
  return {
    id,
    attempts: failures,
    cause: failure?.cause ?? null,
    failed_at: failure ? new Date(failure.at).toISOString() : null,
    content_type: contentType ?? null,
    ...textOrBase64(body),
  };
}
