import { existsSync } from "node:fs";
import { join } from "node:path";
import { runTasksIn } from "#bundle/thread/task.ts";
import { CodeThread } from "#bundle/thread/thread.ts";
import { once } from "#support/async.ts";

/** Moves this process's work on large code to a thread, which starts when it is first needed. */
export function useCodeThread(): void {
  runTasksIn(new CodeThread(once(locateWorker)));
}

/** A checkout runs the file itself, since bundling it would delay every start. */
async function locateWorker(): Promise<string> {
  const file = join(import.meta.dirname, "code-worker.ts");
  return existsSync(file) ? file : (await import("./code-worker-url.ts")).WORKER_URL;
}
