// Work that grows with a tenant's code must not run on the thread that serves calls. It is declared as a task, which a
// server gives to its code thread. Small code is not worth the trip, and a provider or the CLI has no such thread.

import { type ArchiveLimits, defaultArchiveLimits } from "#bundle/limits.ts";
import { isProblem } from "#support/problem.ts";
import { letCallsPass } from "#support/time-slices.ts";
import { amountIn } from "./transfer.ts";

export interface TaskRunner {
  run(name: string, args: unknown[]): Promise<unknown>;
}

type Work<A extends unknown[], R> = (...args: A) => R | Promise<R>;
type Task<A extends unknown[], R> = (...args: A) => Promise<R>;

/** The most that the calling thread handles itself, which takes it a few milliseconds. */
const SMALL = { files: 32, bytes: 256 * 1024 };

const tasks = new Map<string, Work<never, unknown>>();
let runner: TaskRunner | undefined;

/** From now on, this process's large tasks go to the runner. */
export function runTasksIn(thread: TaskRunner | undefined): void {
  runner = thread;
}

export function workOfTask(name: string): Work<unknown[], unknown> {
  const work = tasks.get(name);
  if (!work) throw new TypeError(`The code thread does not import the task ${name}.`);
  return work as Work<unknown[], unknown>;
}

/** A task whose cost its arguments do not show. They and its result are plain data, bytes and bundles. */
export function largeTask<A extends unknown[], R>(name: string, work: Work<A, R>): Task<A, R> {
  tasks.set(name, work);
  return async (...args) => (runner ? (runner.run(name, args) as Promise<R>) : work(...args));
}

/** A task that costs as much as the code in its arguments. */
export function task<A extends unknown[], R>(name: string, work: Work<A, R>): Task<A, R> {
  const large = largeTask(name, work);
  return async (...args) => (runner && isSmall(args) ? betweenCalls(() => work(...args)) : large(...args));
}

/** A task that unzips its bytes. A small zip may hold a lot, so it is first tried within small limits. */
export function unzippingTask<A extends unknown[], R>(
  name: string,
  work: (bytes: Uint8Array, limits: ArchiveLimits, ...rest: A) => Promise<R>,
): (bytes: Uint8Array, limits: ArchiveLimits | undefined, ...rest: A) => Promise<R> {
  const large = largeTask(name, work);
  return async (bytes, limits = defaultArchiveLimits, ...rest) => {
    try {
      if (runner && isSmall(bytes))
        return await betweenCalls(() => work(bytes, smallWithin(limits), ...rest));
    } catch (error) {
      if (!isProblem(error, "too_large")) throw error;
    }
    return large(bytes, limits, ...rest);
  };
}

async function betweenCalls<R>(work: () => R | Promise<R>): Promise<R> {
  await letCallsPass();
  const result = await work();
  await letCallsPass();
  return result;
}

function isSmall(value: unknown): boolean {
  const { files, bytes } = amountIn(value);
  return files <= SMALL.files && bytes <= SMALL.bytes;
}

function smallWithin({ zippedBytes, unpackedBytes, files }: ArchiveLimits): ArchiveLimits {
  return {
    zippedBytes,
    unpackedBytes: Math.min(unpackedBytes, SMALL.bytes),
    files: Math.min(files, SMALL.files),
    folders: SMALL.files,
  };
}
