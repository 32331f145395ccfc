import type { ReactNode } from "react";
import { useFunction } from "#web/api/queries.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Address } from "#web/ui/address.tsx";
import { Countdown } from "#web/ui/clock.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Page } from "#web/ui/page.tsx";
import { Actions } from "./actions.tsx";
import { CodeTab } from "./code/code-tab.tsx";
import { LeftDraft } from "./code/left-draft.tsx";
import { NextSteps } from "./create/next-steps.tsx";
import { hasHandlerSettings } from "./handler-fields.tsx";
import { HistoryTab } from "./history/history-tab.tsx";
import { LogsTab } from "./history/logs-tab.tsx";
import { MetricsTab } from "./history/metrics-tab.tsx";
import { Language, Status, Traits } from "./labels.tsx";
import { Progress } from "./progress.tsx";
import { SettingsTab } from "./settings/settings-tab.tsx";
import { TriggersTab } from "./settings/triggers-tab.tsx";
import { VariablesTab } from "./settings/variables-tab.tsx";
import { FunctionStateContext, isNotFound, useStateOf } from "./state.ts";
import { Waiting } from "./waiting.tsx";
import { Warnings } from "./warnings.tsx";

const tabs: { id: string; label: string; Content?(props: { fn: FunctionDetail }): ReactNode }[] = [
  { id: "code", label: t("Code") },
  { id: "logs", label: t("Logs"), Content: LogsTab },
  { id: "history", label: t("History"), Content: HistoryTab },
  { id: "metrics", label: t("Metrics"), Content: MetricsTab },
  { id: "variables", label: t("Variables"), Content: VariablesTab },
  { id: "triggers", label: t("Route and schedule"), Content: TriggersTab },
  { id: "settings", label: t("Settings"), Content: SettingsTab },
];

export function FunctionPage({ name, tab }: { name: string; tab?: string }): ReactNode {
  const query = useFunction(name);
  const { data: fn } = query;
  const { id: current = "code", Content } = tabs.find(({ id }) => id === tab) ?? {};
  const stateOf = useStateOf();
  const state = fn && stateOf(fn, query.error);
  return (
    <FunctionStateContext value={state}>
      {" "}
      <Page
        title={name}
        badges={
          fn &&
          state && (
            <>
              <Status status={state.phase} />
              <Traits fn={fn} />
            </>
          )
        }
        summary={fn && <Summary fn={fn} />}
        actions={fn && <Actions fn={fn} />}
      >
        <Loaded query={query}>
          {(fn) => (
            <>
              <Ownership fn={fn} />
              <Progress fn={fn} />
              <Warnings fn={fn} />
              <NextSteps fn={fn} />
              <Waiting fn={fn} />
              <nav className="tabs" aria-label={t("Function")}>
                {tabs.map(({ id, label }) => (
                  <a
                    key={id}
                    ref={id === current ? reveal : undefined}
                    href={`#/functions/${name}/${id}`}
                    aria-current={id === current ? "page" : undefined}
                  >
                    {label}
                  </a>
                ))}
              </nav>
              {/* It stays while another tab is shown, and so do the edits and the test request in it. */}
              <CodeTab fn={fn} isShown={!Content} />
              {Content && <Content fn={fn} />}
            </>
          )}
        </Loaded>
        {isNotFound(query.error) && !fn && <LeftDraft name={name} />}
        {query.error && !fn && <a href="#/functions">{t("Back to the functions")}</a>}
      </Page>
    </FunctionStateContext>
  );
}

/** On a phone the tabs scroll sideways. */
function reveal(tab: HTMLAnchorElement | null): void {
  tab?.parentElement?.scrollTo({ left: tab.offsetLeft - tab.offsetWidth });
}

function Summary({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <>
      <Language name={fn.language} />
      {fn.handler_style && hasHandlerSettings(fn.language) && (
        <span className="muted">{t("Style: {style}", { style: fn.handler_style })}</span>
      )}
      {fn.version !== null && <span className="muted">{t("Version {number}", { number: fn.version })}</span>}
      <Address url={fn.url} />
      {fn.expires_at && (
        <span>
          {t("Expires in")} <Countdown until={fn.expires_at} />
        </span>
      )}
    </>
  );
}

function Ownership({ fn }: { fn: FunctionDetail }): ReactNode {
  if (fn.read_only)
    return (
      <Notice tone="info" title={t("Managed by the operator")}>
        <p>
          {t(
            "It is a job's own code, so it is read-only here. Change it through the sless API or the sless provider.",
          )}
        </p>
      </Notice>
    );
  if (fn.managed_by === "operator")
    return (
      <Notice tone="info" title={t("Managed by the operator")}>
        <p>
          {t(
            "It was made through the sless API. If Terraform manages it, the next apply undoes any change that is made here.",
          )}
        </p>
      </Notice>
    );
  if (fn.managed_by === "terraform")
    return (
      <Notice tone="info" title={t("Managed by Terraform")}>
        <p>{t("The next apply undoes any change that is made here.")}</p>
      </Notice>
    );
  if (fn.kind === "plain")
    return (
      <Notice tone="info" title={t("A plain Fission function")}>
        <p>
          {t(
            "Its code is edited in place, with no rollback. Change its settings with the tool that made it.",
          )}
        </p>
      </Notice>
    );
  return null;
}
