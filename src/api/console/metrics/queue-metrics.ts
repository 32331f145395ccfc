import { type Principal, reaches } from "#auth/principal.ts";
import { functionOfQueue } from "#queue/names.ts";
import type { Queues } from "#queue/queues.ts";
import { ignoring } from "#support/problem.ts";
import type { Metric, Sample } from "./exposition.ts";

/** While the broker is away these have no samples, and the functions' own metrics are still served. */
export async function queueMetrics({ queues }: { queues?: Queues }, principal: Principal): Promise<Metric[]> {
  const { namespace } = principal.tenant;
  const samples: Sample[] = [];
  for (const name of queues?.namesIn(namespace) ?? []) {
    const fn = functionOfQueue(name);
    if (fn ? !reaches(principal, fn) : principal.functions) continue;
    const counts = await queues?.counts({ namespace, name }).catch(ignoring("unavailable", "not_found"));
    if (!counts) break;
    for (const [state, value] of Object.entries(counts))
      samples.push({ labels: { queue: name, ...(fn && { function: fn }), state }, value });
  }
  const help = "Messages and async calls that are waiting, retrying or dead.";
  return [{ name: "sless_queue_messages", type: "gauge", help, samples }];
}
