import { isUtf8 } from "node:buffer";
import type { TraceContext } from "#support/trace-context.ts";

export interface Content {
  body: Uint8Array;
  contentType?: string;
  /** Of the request that published it. */
  trace?: TraceContext;
  /** For the consumer. It does not count towards the size limit, and is never shown. */
  metadata?: string;
}

export interface Message extends Content {
  /** The id is the same on every delivery, so that a function can detect duplicates. */
  id: string;
  /** How many calls with it have failed. */
  failures: number;
  /** The latest failure. The time is in milliseconds since the epoch. */
  failure?: { cause: string; at: number };
}

/** AMQP's headers must fit in one frame, which a broker may keep to 4 KB. */
const LONGEST_CAUSE_BYTES = 2000;

/** These are part of RabbitMQ's queue names, so removing one would strand its messages. */
export const RETRY_DELAYS_SEC = [1, 4, 15, 60, 300];

export function retryDelaySec({ failures }: Pick<Message, "failures">): number {
  return RETRY_DELAYS_SEC[Math.min(failures, RETRY_DELAYS_SEC.length) - 1] ?? 0;
}

export function afterFailure(message: Message, cause: string): Message {
  const failure = { cause: Buffer.from(cause).toString("utf8", 0, LONGEST_CAUSE_BYTES), at: Date.now() };
  return { ...message, failures: message.failures + 1, failure };
}

/** Encodes a body for JSON. */
export function textOrBase64(body: Uint8Array): { body: string } | { body_base64: string } {
  const bytes = Buffer.from(body);
  return isUtf8(bytes) ? { body: bytes.toString() } : { body_base64: bytes.toString("base64") };
}
