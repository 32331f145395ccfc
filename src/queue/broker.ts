// The port for keeping messages. Limits and the rules for retries are above it, and so the same for every broker.
import { backoff, retry } from "#support/async.ts";
import { isProblem } from "#support/problem.ts";
import type { Message } from "./message.ts";
import type { QueueKey } from "./names.ts";

/** Messages in flight are not counted. */
export interface Counts {
  waiting: number;
  retrying: number;
  dead: number;
}

/** What becomes of a delivered message. `released` puts it back as it was. */
export type Settlement = "done" | "released" | { part: "retrying" | "dead"; message: Message };

export interface Reader {
  /** Aborts when no more messages are to be taken. */
  signal: AbortSignal;
  /** How many messages it has at once. */
  prefetch: number;
  /** Called once messages can arrive. */
  onStart(): void;
  /** Called as soon as they no longer can, unless the signal is the reason. */
  onLoss(): void;
  /** The message stays in the queue until this resolves. `ending` aborts when the reader is told to stop, or is lost. */
  handle(message: Message, ending: AbortSignal): Promise<Settlement>;
}

/** The most dead letters that can be read at once. */
export const MOST_READ = 100;

/** A method fails with `unavailable` while the broker cannot be reached or written to. */
export interface Broker {
  /** Creates the queue if it is missing, and counts its messages and readers. */
  declare(key: QueueKey): Promise<Counts & { readers: number }>;
  /** Resolves once the message is on disk. After a failure it may or may not be there. It may fail with `not_found`. */
  add(key: QueueKey, message: Message): Promise<void>;
  /** Delivers each message at least once. Resolves when the reader has stopped or is lost, and its messages are settled. */
  read(key: QueueKey, reader: Reader): Promise<void>;
  /** The oldest, which stay. */
  readDead(key: QueueKey, most: number): Promise<Message[]>;
  /** It stays too. */
  findDead(key: QueueKey, id: string): Promise<Message | undefined>;
  /** Moves each dead letter back once, or only the one with this id, with its failures forgotten. Resolves to their ids. */
  redriveDead(key: QueueKey, id?: string): Promise<string[]>;
  /** Deletes them all, or only the one with this id. Resolves to how many there were. */
  purgeDead(key: QueueKey, id?: string): Promise<number>;
  /** Deletes the queue with its messages, even if it has readers. */
  erase(key: QueueKey): Promise<void>;
}

/** Retries during an outage. It is used after a function's call, where giving up would repeat the call. */
export function retryUntilAborted<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  return retry(work, (error, count) => isProblem(error, "unavailable") && backoff(count, 250, 5000), signal);
}
