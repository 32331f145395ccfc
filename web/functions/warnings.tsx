import { useMutationState } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Notice } from "#web/ui/notice.tsx";

/** What the latest change to this function was warned of. Only its answer says so: the server keeps none. */
export function Warnings({ name }: { name: string }): ReactNode {
  const answers = useMutationState({
    select: ({ state }) => state.data as Partial<FunctionView> | undefined,
  });
  const warnings = answers.findLast((answer) => answer?.name === name)?.warnings;
  if (!warnings) return null;
  return (
    <Notice tone="warning" title={t("The code was accepted with a warning")}>
      {warnings.map((warning) => (
        <p key={warning}>{warning}</p>
      ))}
    </Notice>
  );
}
