import { clusterRecorder } from "#controller/events.ts";
import { untilAborted } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { stopSignal } from "#support/signals.ts";
import { METRICS_PORT, openClusterPorts } from "./cluster-ports.ts";
import { useCodeThread } from "./code-thread.ts";
import { Listener } from "./listener.ts";
import { createLog } from "./logging.ts";
import { readSettings } from "./settings.ts";
import { wireInvocation } from "./wire-invocation.ts";
import { runOperator } from "./wire-operator.ts";

/** Runs the sless API's objects on a cluster. Any number of replicas may run, of which one leads. */
export async function operator({ host }: { host: string }): Promise<void> {
  const settings = readSettings(process.env);
  const log = createLog(settings.SLESS_LOG_LEVEL);
  useCodeThread();
  const signal = stopSignal();
  const self = { settings, log, signal };
  const listener = new Listener(host, settings.SLESS_METRICS_PORT ?? METRICS_PORT, {
    setting: "SLESS_METRICS_PORT",
  });

  const ports = await openClusterPorts(self, "");
  if (!ports.uploads)
    throw new Problem(
      "invalid",
      "Set SLESS_S3_BUCKET as for the server, so that the operator can read tenants' code.",
    );
  const wiring = await wireInvocation(ports, self);
  const record = clusterRecorder(ports.store, log);
  const leading = ports.leadAs("sless-operator", (term) =>
    runOperator({ ...ports, record }, wiring, { ...self, signal: term }),
  );
  listener.serve((request, url) =>
    url.pathname === "/health" ? Response.json({ status: "ok" }) : wiring.metrics.handle(request, url),
  );
  log.info({ metrics: `${listener.url}/metrics` }, "Standing for leader");

  await untilAborted(signal);
  await leading;
  await ports.history.close();
}
