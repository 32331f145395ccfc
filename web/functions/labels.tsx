// The small things that are said about a function, on whichever page.
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Address } from "#web/ui/address.tsx";
import { Badge, type Tone } from "#web/ui/badge.tsx";
import { languageOf } from "./languages.ts";
import type { Phase } from "./state.ts";

export const phases: Record<Phase, { tone: Tone; text: string }> = {
  ready: { tone: "good", text: t("Ready") },
  building: { tone: "warning", text: t("Building") },
  rolling_out: { tone: "warning", text: t("Rolling out") },
  deploy_failed: { tone: "danger", text: t("Deploy failed") },
  failed: { tone: "danger", text: t("Failed") },
  no_code: { tone: "neutral", text: t("No code") },
  off: { tone: "neutral", text: t("Switched off") },
  job: { tone: "neutral", text: t("Job") },
  gone: { tone: "danger", text: t("Deleted") },
  expired: { tone: "danger", text: t("Expired") },
  suspended: { tone: "danger", text: t("Suspended") },
  unknown: { tone: "neutral", text: t("Unknown") },
};

export function Status({ status }: { status: Phase }): ReactNode {
  const { tone, text } = phases[status];
  return (
    <Badge tone={tone}>
      <i className={`dot ${status}`} />
      {text}
    </Badge>
  );
}

export function Language({ name }: { name: string | null }): ReactNode {
  const known = languageOf(name);
  if (!known) return <span className="muted">{name ?? t("Custom image")}</span>;
  return (
    <span className="language">
      <i className={known.language} data-mark={known.mark} aria-hidden="true" />
      {known.title}
    </span>
  );
}

export function Traits({ fn }: { fn: FunctionView }): ReactNode {
  const managers: Record<string, string> = { terraform: "Terraform", operator: t("sless API") };
  return (
    <>
      {fn.private && (
        <Badge>
          <Lock />
          {t("Private function")}
        </Badge>
      )}
      {fn.managed_by && !fn.read_only && <Badge>{managers[fn.managed_by] ?? fn.managed_by}</Badge>}
    </>
  );
}

export function RouteAddress({ fn, children }: { fn: FunctionView; children?: ReactNode }): ReactNode {
  return (
    <span className="route-address">
      <Address url={fn.url}>{children}</Address>
      {fn.route_off && <Badge tone="warning">{t("Route is off")}</Badge>}
    </span>
  );
}

export function FunctionLink({ name }: { name: string }): ReactNode {
  return (
    <a className="name" href={`#/functions/${name}`}>
      {name}
    </a>
  );
}
