import { Broker, type QueueRegistry } from "#queue/broker.ts";
import type { Log } from "#support/log.ts";
import type { Settings } from "./settings.ts";

export function brokerOf(
  registry: QueueRegistry,
  { settings, signal, log }: { settings: Settings; signal: AbortSignal; log: Log },
): Broker | undefined {
  const url = settings.SLESS_RABBITMQ_URL;
  if (!url) return undefined;
  return new Broker({
    ...{ url, registry, signal, log },
    mostQueues: settings.SLESS_MAX_QUEUES,
    mostMessages: settings.SLESS_MAX_QUEUE_LENGTH,
    messageLimit: { bytes: settings.SLESS_MAX_MESSAGE_KB * 1024, setting: "SLESS_MAX_MESSAGE_KB" },
  });
}
