// Takes a request's body within the budgets: as a stream, in memory, or else in a file.
import { ArrivingBody, bodyIsLate, UPLOAD_MS } from "#gateway/bodies/arriving-body.ts";
import { BodyFile } from "#gateway/bodies/body-file.ts";
import type { ByteBudget } from "#gateway/bodies/byte-budget.ts";
import type { IndexedFunction } from "#invocation/function-index.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import type { Throttle } from "#invocation/throttle.ts";
import { MB, readBody, requestTooLarge, type SizeLimit } from "#support/bodies.ts";

export interface BodyOptions {
  limit: SizeLimit;
  memory: ByteBudget;
  disk: ByteBudget;
  /** Holds the files. */
  directory: string;
  /** Counts the bodies that are arriving before their calls have begun, which bounds the small ones. */
  waiting: Throttle;
}

export interface ReceivedBody {
  content: InvokeRequest["body"];
  /** Takes the place of the request's signal. */
  signal?: AbortSignal;
  /** Gives back its share of the budgets, once the call has ended. */
  release?(): void;
}

const SMALL_BYTES = 64 * 1024;
/** The most that a stream holds while its function is slow: what Bun reads ahead, and as much again on its way. */
const STREAM_BYTES = 3 * MB;

/** Only an app can use a body before its end. Other handlers get it whole, with its length, and are not kept waiting. */
function takesStream(fn: IndexedFunction | undefined, length: number | undefined): boolean {
  if (!fn || fn.runner.needsWholeBody) return false;
  // Django reads a body that has no length as empty.
  return fn.style === "wsgi"
    ? length !== undefined
    : fn.style === "http" || fn.style === "fetch" || fn.style === "asgi";
}

/** Without `fn`, the function is not known yet. */
export async function receiveBody(
  options: BodyOptions,
  request: Request,
  namespace: string,
  fn: IndexedFunction | undefined,
): Promise<ReceivedBody> {
  const declared = request.headers.get("content-length");
  const length = declared === null ? undefined : Number(declared);
  if (length !== undefined && length > options.limit.bytes) throw requestTooLarge(options.limit);
  const leave = options.waiting.enter(namespace);
  try {
    if (length !== undefined && length <= SMALL_BYTES)
      return { content: await readInTime(request, options.limit) };
    return await receiveLarge(options, { request, namespace, length }, takesStream(fn, length));
  } finally {
    leave();
  }
}

async function receiveLarge(
  options: BodyOptions,
  { request, namespace, length }: { request: Request; namespace: string; length: number | undefined },
  mayStream: boolean,
): Promise<ReceivedBody> {
  const { limit, memory } = options;
  using held = new DisposableStack();
  const needed = Math.min(
    length ?? Number.POSITIVE_INFINITY,
    mayStream ? STREAM_BYTES : Number.POSITIVE_INFINITY,
  );
  const fitsMemory = memory.tryReserve(namespace, needed);
  if (fitsMemory) held.defer(() => memory.release(namespace, needed));

  let body: ReceivedBody;
  if (fitsMemory && !mayStream) body = { content: await readInTime(request, limit) };
  else {
    const arriving = held.adopt(new ArrivingBody(request, length, limit), (opened) => opened.close());
    body = {
      content: fitsMemory ? arriving : await store(options, arriving, namespace, held),
      signal: arriving.signal,
    };
  }
  const kept = held.move();
  return { ...body, release: () => kept.dispose() };
}

export async function readInTime(request: Request, limit: SizeLimit): Promise<Uint8Array> {
  const { promise: overdue, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(bodyIsLate()), UPLOAD_MS);
  try {
    return await Promise.race([readBody(request, limit), overdue]);
  } finally {
    clearTimeout(timer);
  }
}

/** A body that has no length may still prove small, and then needs no file. */
async function store(
  { disk, directory }: BodyOptions,
  body: ArrivingBody,
  namespace: string,
  held: DisposableStack,
): Promise<Uint8Array | BodyFile> {
  let reserved = 0;
  const reserveUpTo = (bytes: number): void => {
    if (bytes > reserved) disk.reserve(namespace, bytes - reserved);
    reserved = Math.max(reserved, bytes);
  };
  held.defer(() => disk.release(namespace, reserved));
  reserveUpTo(body.length ?? 0);

  let start = Buffer.alloc(0);
  let file: BodyFile | undefined;
  for await (const bytes of body.read()) {
    const size = (file ?? start).length + bytes.length;
    if (size <= SMALL_BYTES) start = Buffer.concat([start, bytes]);
    else {
      reserveUpTo(size);
      file ??= held.adopt(new BodyFile(directory), (opened) => opened.close());
      if (file.length === 0) file.append(start);
      file.append(bytes);
    }
  }
  return file ?? start;
}
