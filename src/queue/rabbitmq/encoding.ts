// How a message is stored in RabbitMQ.
import type { Options, Message as Stored } from "amqplib";
import { z } from "zod";
import type { Message } from "#queue/message.ts";
import { traceContextIn } from "#support/trace-context.ts";

const FAILURES = "sless-failures";
const CAUSE = "sless-cause";
const FAILED_AT = "sless-failed-at";
/** The metadata may not fit in the headers' frame, so it comes before the body. */
const METADATA_BYTES = "sless-metadata-bytes";

// An administrator may publish straight to the broker, with any headers or none.
const storedHeaders = z.object({
  [FAILURES]: z.int().min(0).catch(0),
  [CAUSE]: z.string().optional().catch(undefined),
  [FAILED_AT]: z.number().catch(0),
  [METADATA_BYTES]: z.int().min(0).catch(0),
});

export function encode(message: Message): { content: Buffer; properties: Options.Publish } {
  const { id, body, contentType, failures, failure, trace } = message;
  const metadata = Buffer.from(message.metadata ?? "");
  const headers = {
    ...trace,
    ...(failure && { [FAILURES]: failures, [CAUSE]: failure.cause, [FAILED_AT]: failure.at }),
    ...(metadata.length > 0 && { [METADATA_BYTES]: metadata.length }),
  };
  return { content: Buffer.concat([metadata, body]), properties: { messageId: id, contentType, headers } };
}

export function decode({ content, properties }: Stored): Message {
  const { headers = {} } = properties;
  const {
    [FAILURES]: failures,
    [CAUSE]: cause,
    [FAILED_AT]: at,
    [METADATA_BYTES]: metadataBytes,
  } = storedHeaders.parse(headers);
  return {
    id: properties.messageId ?? crypto.randomUUID(),
    body: content.subarray(metadataBytes),
    contentType: properties.contentType,
    trace: traceContextIn({ get: (name) => headers[name] }),
    metadata: content.toString("utf8", 0, metadataBytes) || undefined,
    failures,
    failure: cause === undefined ? undefined : { cause, at },
  };
}
