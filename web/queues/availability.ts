import type { Account } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";

export const NO_BROKER = t(
  "This installation has no message broker, so it has no queues and no async calls. Its administrator can connect one with SLESS_RABBITMQ_URL.",
);

export function whyNoQueueTriggers(account: Account | undefined): string | undefined {
  if (account?.has_queues === false) return NO_BROKER;
  return account?.has_operator === false
    ? t("Queue triggers need the sless operator, which this installation does not run.")
    : undefined;
}
