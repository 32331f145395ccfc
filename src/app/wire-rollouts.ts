// Gives the rollouts the history to judge by.

import type { LogSource } from "#backends/fission/cluster/pod-logs.ts";
import { controlRollouts, type Rollouts } from "#functions/rollout-controller.ts";
import type { FunctionService } from "#functions/service.ts";
import type { History } from "#history/history.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { say } from "#support/messages/index.ts";

interface RolloutPorts extends Background {
  functions: FunctionService;
  index: FunctionSource;
  history: History;
  isSuspended(namespace: string): boolean;
  collectLogs?(source: LogSource): Promise<void>;
}

const CALLS_READ = 1000;
const LINES_SHOWN = 15;

export function wireRollouts(ports: RolloutPorts): Rollouts {
  const { history } = ports;
  return controlRollouts({
    ...ports,
    countsOf: (key) => history.versionCounts(key),
    explainErrors: (key, version) => explainErrors(ports, key, version),
  });
}

/** The cause of the version's latest failed call or, where the history has none, what the version printed last. */
async function explainErrors(
  { history, index, collectLogs }: RolloutPorts,
  key: ObjectKey,
  version: number,
): Promise<string> {
  const { items } = await history.invocations(key, { limit: CALLS_READ, version, failed: true });
  const failed = items.find((call) => call.status >= 500);
  const call = failed && { method: failed.method, path: failed.path, status: failed.status };
  if (call && failed.error) return say("rollout_call_failed", { ...call, cause: failed.error });

  const workload = index.get(key)?.serving?.shares.find((share) => share.version === version)?.workload;
  if (workload) await collectLogs?.({ ...key, aside: { workload, version } });
  const { items: lines } = await history.logs(key, { limit: LINES_SHOWN, version });
  const printed =
    lines.length > 0
      ? `${say("last_lines")}\n${lines.map(({ line }) => line).join("\n")}`
      : say("printed_nothing");
  return call ? `${say("rollout_call_answered", call)} ${printed}` : printed;
}
