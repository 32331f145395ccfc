import type { Informers } from "#backends/local/informers.ts";
import { expiryOf } from "#store/labels.ts";
import type { Scheduler } from "#triggers/scheduler.ts";

/** Gives the TimeTriggers to a scheduler, as Fission's timer would run them. */
export function followTimeTriggers(
  { timeTriggers, functions }: Pick<Informers, "timeTriggers" | "functions">,
  scheduler: Scheduler,
): void {
  const loop = scheduler.follow((key) => {
    const spec = timeTriggers.get(key)?.spec;
    if (!spec) return undefined;
    const fn = functions.get({ namespace: key.namespace, name: spec.functionref.name });
    const isPaused = fn && expiryOf(fn) <= Date.now();
    const headers = { "x-fission-timer-name": key.name };
    return {
      key,
      function: spec.functionref.name,
      cron: spec.cron,
      isPaused,
      request: { method: spec.method || "POST", path: requestPathOf(spec.subpath), headers },
    };
  });
  timeTriggers.subscribe((key) => loop.enqueue(key));
}

/** Escapes whatever may not stand in a request line. */
function requestPathOf(subpath = ""): string {
  const { pathname, search } = new URL(`http://function/${subpath.replace(/^\//, "")}`);
  return pathname + search;
}
