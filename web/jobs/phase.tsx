import type { ReactNode } from "react";
import type { JobRow } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Badge, type Tone } from "#web/ui/badge.tsx";

export const phases = {
  pending: { tone: "warning", text: t("Waiting") },
  running: { tone: "warning", text: t("Running") },
  succeeded: { tone: "good", text: t("Succeeded") },
  failed: { tone: "danger", text: t("Failed") },
  not_started: { tone: "danger", text: t("Could not start") },
  skipped: { tone: "neutral", text: t("No run asked for") },
} satisfies Record<string, { tone: Tone; text: string }>;

export type Phase = keyof typeof phases;

export function phaseOf({ phase, run_id, last_run }: JobRow): Phase {
  if (phase === "Failed" && run_id > (last_run?.run_id ?? 0)) return "not_started";
  return phase.toLowerCase() as Lowercase<typeof phase>;
}

export function PhaseBadge({ phase }: { phase: Phase }): ReactNode {
  const { tone, text } = phases[phase];
  return (
    <Badge tone={tone}>
      <i className={phase === "running" ? "dot building" : "dot"} />
      {text}
    </Badge>
  );
}
