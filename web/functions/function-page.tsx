import type { ReactNode } from "react";
import { isNotFound } from "#web/api/client.ts";
import { useFunction, useFunctions } from "#web/api/queries.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Countdown } from "#web/ui/clock.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Actions } from "./actions/actions.tsx";
import { CodeTab } from "./code/code-tab.tsx";
import { LeftDraft } from "./code/left-draft.tsx";
import { hasHandlerSettings } from "./handler-fields.tsx";
import { HistoryTab } from "./history/history-tab.tsx";
import { LogsTab } from "./history/logs-tab.tsx";
import { MetricsTab } from "./history/metrics-tab.tsx";
import { Language, RouteAddress, Status, Traits } from "./labels.tsx";
import { Gone, Notices } from "./notices.tsx";
import { SettingsTab } from "./settings/settings-tab.tsx";
import { TriggersTab } from "./settings/triggers-tab.tsx";
import { VariablesTab } from "./settings/variables-tab.tsx";
import { FunctionStateContext, useFunctionState, useStateOf } from "./state.ts";
import { VersionsTab } from "./versions/versions-tab.tsx";

const tabs: { id: string; label: string; Content?(props: { fn: FunctionDetail }): ReactNode }[] = [
  { id: "code", label: t("Code") },
  { id: "logs", label: t("Logs"), Content: LogsTab },
  { id: "history", label: t("History"), Content: HistoryTab },
  { id: "metrics", label: t("Metrics"), Content: MetricsTab },
  { id: "versions", label: t("Versions"), Content: VersionsTab },
  { id: "variables", label: t("Variables"), Content: VariablesTab },
  { id: "triggers", label: t("Triggers"), Content: TriggersTab },
  { id: "settings", label: t("Settings"), Content: SettingsTab },
];

export function FunctionPage({ name, tab }: { name: string; tab?: string }): ReactNode {
  const { data: fn, error } = useFunction(name);
  const listError = useFunctions().error;
  const stateOf = useStateOf();
  const state = fn && stateOf(fn, error);

  if (isNotFound(error))
    return (
      <Page title={name} badges={state && <Status status={state.phase} />}>
        <Gone phase={state?.phase} />
        <LeftDraft name={name} />
      </Page>
    );
  return (
    <FunctionStateContext value={state}>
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
        actions={fn && !fn.read_only && <Actions fn={fn} />}
      >
        <Loaded query={{ data: fn, error: state?.phase === "suspended" ? null : (error ?? listError) }}>
          {(fn) => (
            <>
              <Notices fn={fn} />
              <Tabs fn={fn} tab={tab} />
            </>
          )}
        </Loaded>
        {error && !fn && <a href="#/functions">{t("Back to the functions")}</a>}
      </Page>
    </FunctionStateContext>
  );
}

function Tabs({ fn, tab }: { fn: FunctionDetail; tab?: string }): ReactNode {
  const { id: current = "code", Content } = tabs.find(({ id }) => id === tab) ?? {};
  return (
    <>
      <nav className="tabs" aria-label={t("Function")}>
        {tabs.map(({ id, label }) => (
          <a
            key={id}
            href={`#/functions/${fn.name}/${id}`}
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
  );
}

function Summary({ fn }: { fn: FunctionDetail }): ReactNode {
  const { isCurrent } = useFunctionState();
  const shares = Object.entries(fn.traffic).map(([number, percent]) =>
    percent === 100
      ? t("Version {number}", { number })
      : t("Version {number}: {share}", { number, share: formatShare(percent, 100) }),
  );
  return (
    <>
      <Language name={fn.language} />
      {fn.handler_style && hasHandlerSettings(fn.language) && (
        <span className="muted">{t("Style: {style}", { style: fn.handler_style })}</span>
      )}
      {isCurrent && shares.length > 0 && <a href={`#/functions/${fn.name}/versions`}>{shares.join(" · ")}</a>}
      {fn.expires_at && (
        <span>
          {t("Expires in")} <Countdown until={fn.expires_at} />
        </span>
      )}
      {!fn.read_only && <RouteAddress fn={fn} />}
    </>
  );
}
