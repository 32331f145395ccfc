import { setImmediate } from "node:timers/promises";
import { coded, say } from "./messages/index.ts";
import { isProblem, Problem } from "./problem.ts";

export interface SizeLimit {
  bytes: number;
  /** The name of the setting that raises the limit. */
  setting?: string;
  /** Extra bytes allowed for the envelope, such as a form around a file. */
  slack?: number;
}

export const MB = 1024 * 1024;

export function describeLimit({ bytes, setting }: SizeLimit): string {
  const size =
    bytes < MB && bytes % 1024 === 0
      ? say("kilobytes", { size: bytes / 1024 })
      : say("megabytes", { size: bytes / MB });
  return setting ? say("limit_of_setting", { size, setting }) : say("limit_of", { size });
}

export function requestTooLarge(limit: SizeLimit): Problem {
  return new Problem("too_large", coded("request_too_large", { limit: describeLimit(limit) }));
}

export function responseTooLarge(limit: SizeLimit): Problem {
  return new Problem("bad_gateway", coded("response_too_large", { limit: describeLimit(limit) }));
}

/** Reads a request's body, and fails as soon as it is known to exceed the limit. */
export async function readBody(request: Request, limit: SizeLimit): Promise<Uint8Array<ArrayBuffer>> {
  if (!hasLengthWithin(request, limit)) return Buffer.concat(await readChunks(request, limit));
  return new Uint8Array(await request.arrayBuffer().catch(failToRead));
}

/** Like `readBody`, but it leaves the body in the pieces in which it came. */
export async function readChunks(request: Request, limit: SizeLimit): Promise<Uint8Array[]> {
  const isBounded = hasLengthWithin(request, limit);
  const { body } = request;
  if (!body) return [];
  return Array.fromAsync(
    isBounded ? body : capped(body, mostBytes(limit), () => requestTooLarge(limit)),
  ).catch(failToRead);
}

export function callerLeft(): Problem {
  return new Problem("bad_request", coded("caller_left_before_body"));
}

/** Only the caller's connection can make a read fail, so that is no error of the server's. */
function failToRead(error: unknown): never {
  throw isProblem(error) ? error : callerLeft();
}

/** False if the request declares no length. It fails if that is past the limit. */
function hasLengthWithin({ headers }: Request, limit: SizeLimit): boolean {
  const declared = headers.get("content-length");
  if (Number(declared) > mostBytes(limit)) throw requestTooLarge(limit);
  return declared !== null;
}

function mostBytes({ bytes, slack = 0 }: SizeLimit): number {
  return bytes + slack;
}

const DOWNLOAD_SLICE_BYTES = MB;

/** A body for bytes that may be many. A `Response` would copy them all at once, and calls would wait for that. */
export function downloadOf(bytes: Uint8Array): Uint8Array<ArrayBuffer> | ReadableStream<Uint8Array> {
  if (bytes.length <= DOWNLOAD_SLICE_BYTES) return new Uint8Array(bytes);
  let sent = 0;
  return new ReadableStream({
    async pull(controller) {
      await setImmediate();
      controller.enqueue(new Uint8Array(bytes.subarray(sent, sent + DOWNLOAD_SLICE_BYTES)));
      sent += DOWNLOAD_SLICE_BYTES;
      if (sent >= bytes.length) controller.close();
    },
  });
}

/** The same stream, but it fails once more than `bytes` have passed. */
export function capped(
  body: ReadableStream<Uint8Array>,
  bytes: number,
  failure: () => Error,
): ReadableStream<Uint8Array> {
  let passed = 0;
  return body.pipeThrough(
    new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        passed += chunk.length;
        if (passed > bytes) controller.error(failure());
        else controller.enqueue(chunk);
      },
    }),
  );
}
