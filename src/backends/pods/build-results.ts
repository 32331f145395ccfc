// The process that judges a build writes the result on its Job, so that every replica counts it, and only once.

import { Informer } from "#store/informer.ts";
import type { ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import type { Background } from "#support/log.ts";
import { ignoring } from "#support/problem.ts";
import { inRole, type Job, Jobs, notes } from "./kinds.ts";

/** An outage or an eviction interrupts a build, which is then tried again. */
export type BuildResult = "succeeded" | "failed" | "interrupted";

export interface BuildObserver {
  onEnd(listener: (result: string, seconds: number) => void): void;
  /** This process's builds that wait for a slot. */
  countWaiting(): number;
}

export async function noteResult(store: ObjectStore, job: Job, result: BuildResult): Promise<void> {
  await modify(store, Jobs, job.metadata, ({ metadata }) => {
    if (metadata.uid === job.metadata.uid)
      metadata.annotations = { [notes.outcome]: result, ...metadata.annotations };
  }).catch(ignoring("not_found"));
}

export async function watchResults(
  store: ObjectStore,
  options: Background & { namespace: string },
): Promise<BuildObserver["onEnd"]> {
  const jobs = await Informer.start(store, Jobs, { ...options, labels: inRole("build") });
  return (listener) =>
    jobs.subscribe((_, { before, after }) => {
      const result = after?.metadata.annotations?.[notes.outcome];
      if (!before || !result || before.metadata.annotations?.[notes.outcome]) return;
      listener(result, Math.max(Date.now() - Date.parse(after.metadata.creationTimestamp ?? ""), 0) / 1000);
    });
}
