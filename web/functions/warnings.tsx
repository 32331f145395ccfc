import { useMutationState } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { english } from "#support/messages/catalogue.ts";
import { literalsOf } from "#support/messages/template.ts";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Notice } from "#web/ui/notice.tsx";

/** The page's heading shows the split already. */
const [SPLIT = ""] = literalsOf(english.calls_are_split);

/** The live version's warnings, and the review's, which only the answer to the latest change has. */
export function Warnings({ fn }: { fn: FunctionView }): ReactNode {
  const answers = useMutationState({
    select: ({ state }) => state.data as Partial<FunctionView> | undefined,
  });
  const latest = answers.findLast((answer) => answer?.name === fn.name && "revision" in answer);
  const answered = latest?.revision === fn.revision ? latest.warnings : undefined;
  const warnings = [...new Set([...(answered ?? []), ...(fn.warnings ?? [])])].filter(
    (text) => !text.startsWith(SPLIT),
  );
  if (warnings.length === 0) return null;
  return (
    <Notice tone="warning" title={t("Worth knowing about this function")}>
      {warnings.map((warning) => (
        <p key={warning} className="breaking">
          {inLocale(warning)}
        </p>
      ))}
    </Notice>
  );
}
