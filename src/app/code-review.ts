import type { TenantNames } from "#auth/tenant.ts";
import { ChatReviewer } from "#code-review/chat-reviewer.ts";
import { type CodeReview, ModelReview, noReview } from "#code-review/code-review.ts";
import type { Log } from "#support/log.ts";
import type { Settings } from "./settings.ts";

export function reviewOf(settings: Settings, names: TenantNames, log: Log): CodeReview {
  const { SLESS_REVIEW_URL: url, SLESS_REVIEW_MODEL: model, SLESS_REVIEW_KEY: key } = settings;
  if (!url || !model) return noReview;
  return new ModelReview({
    reviewer: new ChatReviewer({ url, model, key, timeoutMs: settings.SLESS_REVIEW_TIMEOUT }),
    reportsOnly: settings.SLESS_REVIEW_MODE === "report",
    isExempt: (namespace) =>
      settings.SLESS_REVIEW_EXEMPT.some((tenant) => names.namespaceNamedBy(tenant) === namespace),
    maxBytes: settings.SLESS_REVIEW_MAX_KB * 1024,
    log,
  });
}
