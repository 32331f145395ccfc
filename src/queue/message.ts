// A message, and how it is stored in the broker.
import { isUtf8 } from "node:buffer";
import type { Options, Message as Stored } from "amqplib";
import { z } from "zod";

export interface Content {
  body: Uint8Array;
  contentType?: string;
}

export interface Message extends Content {
  /** The id is the same on every delivery, so that a function can detect duplicates. */
  id: string;
  /** How many calls with it have failed. */
  failures: number;
  /** The latest failure. The time is in milliseconds since the epoch. */
  failure?: { cause: string; at: number };
}

const FAILURES = "sless-failures";
const CAUSE = "sless-cause";
const FAILED_AT = "sless-failed-at";

/** Headers must fit in one frame, which a broker may keep to 4 KB. */
const LONGEST_CAUSE = 1000;

// An administrator may publish straight to the broker, with any headers or none.
const storedHeaders = z.object({
  [FAILURES]: z.int().min(0).catch(0),
  [CAUSE]: z.string().optional().catch(undefined),
  [FAILED_AT]: z.number().catch(0),
});

export function newMessage(content: Content): Message {
  return { ...content, id: crypto.randomUUID(), failures: 0 };
}

export function afterFailure(message: Message, cause: string): Message {
  const failure = { cause: cause.slice(0, LONGEST_CAUSE).toWellFormed(), at: Date.now() };
  return { ...message, failures: message.failures + 1, failure };
}

export function propertiesOf({ id, contentType, failures, failure }: Message): Options.Publish {
  const headers = failure && { [FAILURES]: failures, [CAUSE]: failure.cause, [FAILED_AT]: failure.at };
  return { messageId: id, contentType, headers };
}

export function messageIn({ content, properties }: Stored): Message {
  const {
    [FAILURES]: failures,
    [CAUSE]: cause,
    [FAILED_AT]: at,
  } = storedHeaders.parse(properties.headers ?? {});
  return {
    id: properties.messageId ?? crypto.randomUUID(),
    body: content,
    contentType: properties.contentType,
    failures,
    failure: cause === undefined ? undefined : { cause, at },
  };
}

/** Encodes a body for JSON. */
export function textOrBase64(body: Uint8Array): { body: string } | { body_base64: string } {
  const bytes = Buffer.from(body);
  return isUtf8(bytes) ? { body: bytes.toString() } : { body_base64: bytes.toString("base64") };
}
