import type { AcceptedCall, AsyncRecord, AsyncRecords } from "#history/async-records.ts";
import { type InvokeRequest, REQUEST_ID_HEADER, withoutQuery } from "#invocation/runner.ts";
import { retryUntilAborted } from "#queue/broker.ts";
import type { Message } from "#queue/message.ts";
import { asyncQueueOf, functionOfQueue, type QueueKey } from "#queue/names.ts";
import { NO_BROKER, type Queues } from "#queue/queues.ts";
import type { ObjectKey } from "#store/store.ts";
import { KeyedLock, pause } from "#support/async.ts";
import type { SizeLimit } from "#support/bodies.ts";
import type { Background } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { traceContextIn } from "#support/trace-context.ts";

export interface AsyncRequest extends Pick<InvokeRequest, "method" | "path" | "callerPath" | "headers"> {
  body: Uint8Array;
  /** What the history shows as its trigger's name. */
  source?: string;
  /** It tells an `on_failure` function of a failure, so its own failure is told to nobody. */
  isReport?: true;
}

/** The metadata of an async call's message. It is a stored format. */
export interface StoredRequest
  extends Omit<AsyncRequest, "headers" | "body">,
    Pick<AcceptedCall, "receipt" | "fingerprint" | "acceptedAt"> {
  format: 1;
  headers: Record<string, string>;
}

export interface AsyncCallsOptions extends Background {
  /** Missing where the installation has no broker. */
  queues: Queues | undefined;
  records: AsyncRecords;
  isSuspended(namespace: string): boolean;
}

const LONGEST_KEY = 255;
const RECORD_WAIT_MS = 1000;

/** Takes calls that are to be made later. The request is in the function's queue, and its state in the history's database. */
export class AsyncCalls {
  /** Records that could not be written are tried again one at a time. */
  readonly #retrying = new KeyedLock();

  constructor(private readonly options: AsyncCallsOptions) {}

  get bodyLimit(): SizeLimit {
    return this.#queues.messageLimit;
  }

  /** Resolves to the call's id once the request is on disk. */
  async accept(fn: ObjectKey, request: AsyncRequest): Promise<string> {
    const { records, isSuspended, signal } = this.options;
    if (isSuspended(fn.namespace)) throw new Problem("forbidden", coded("tenant_suspended"));
    const key = request.headers.get("idempotency-key") ?? undefined;
    const call = acceptedCallOf(fn, request, key);
    if (key !== undefined && (await this.#isOnRecord(call))) return call.id;

    // The message comes first. A record with no message would make a repeat of the request look accepted.
    await this.#publish(call, request);
    if (key === undefined) {
      // The call is safe already, so an outage of the database only delays its record.
      const add = (): Promise<void> => records.add(call);
      const addLater = (): Promise<void> => this.#retrying.run("", () => retryUntilAborted(add, signal));
      const recorded = add()
        .catch(addLater)
        .catch(() => {});
      await Promise.race([recorded, pause(RECORD_WAIT_MS)]);
    } else {
      await records.add(call);
      await this.#isOnRecord(call);
    }
    return call.id;
  }

  async show(namespace: string, id: string): Promise<AsyncRecord> {
    const record = /^[\da-f-]{36}$/.test(id) && (await this.options.records.get(namespace, id));
    if (record) return record;
    throw new Problem("not_found", coded("no_such_async_call"));
  }

  /** Sends the dead letters of any queue back, or only the one with this id, and resolves to their number. */
  async redrive(queue: QueueKey, id?: string): Promise<number> {
    const time = Date.now();
    const ids = await this.#queues.redriveDead(queue, id);
    if (functionOfQueue(queue.name)) await this.options.records.reopen(queue.namespace, ids, time);
    return ids.length;
  }

  get #queues(): Queues {
    if (!this.options.queues) throw new Problem("unavailable", NO_BROKER);
    return this.options.queues;
  }

  /** Fails if the key was used for another request. */
  async #isOnRecord({ namespace, id, fingerprint }: AcceptedCall): Promise<boolean> {
    const record = await this.options.records.get(namespace, id);
    if (record && record.fingerprint !== fingerprint)
      throw new Problem("invalid", coded("idempotency_key_reused"));
    return record !== undefined;
  }

  async #publish(call: AcceptedCall, { headers, body, ...request }: AsyncRequest): Promise<void> {
    const { namespace, id, function: name, ...note } = call;
    // The result is kept as text, so the function must not compress it.
    const kept = [...headers].filter(([header]) => header !== "accept-encoding");
    const stored: StoredRequest = { format: 1, ...request, ...note, headers: Object.fromEntries(kept) };
    const content = { body, trace: traceContextIn(headers), metadata: JSON.stringify(stored) };
    await this.#queues.publish(asyncQueueOf({ namespace, name }), content, id);
  }
}

export function storedRequestIn({ metadata }: Message): StoredRequest | undefined {
  return metadata === undefined ? undefined : JSON.parse(metadata);
}

/** Its headers and its query may hold the caller's secrets. */
export function shownRequest({ method, path }: StoredRequest): { method: string; path: string } {
  return { method, path: withoutQuery(path) };
}

function acceptedCallOf(
  { namespace, name }: ObjectKey,
  request: AsyncRequest,
  key: string | undefined,
): AcceptedCall {
  const { method, path, headers, body } = request;
  const call = { namespace, function: name, receipt: crypto.randomUUID(), acceptedAt: Date.now() };
  if (key === undefined)
    return { ...call, id: headers.get(REQUEST_ID_HEADER) ?? crypto.randomUUID(), fingerprint: "" };
  if (key === "" || key.length > LONGEST_KEY)
    throw new Problem("bad_request", coded("idempotency_key_invalid", { limit: LONGEST_KEY }));
  return {
    ...call,
    id: Bun.randomUUIDv5(`${namespace}/${name}/${key}`, "url"),
    fingerprint: new Bun.CryptoHasher("sha256").update(`${method} ${path}\n`).update(body).digest("hex"),
  };
}
