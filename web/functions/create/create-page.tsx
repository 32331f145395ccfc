import { Rocket, Undo2 } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { Action } from "#web/api/action.ts";
import { useAccount } from "#web/api/queries.ts";
import type { Account, FunctionView } from "#web/api/types.ts";
import { useSaveKey } from "#web/editor/save-key.ts";
import { TextFiles } from "#web/editor/text-files.tsx";
import { AsyncField, NameField, TtlField } from "#web/functions/fields.tsx";
import { VariableRows } from "#web/functions/variables/variable-rows.tsx";
import { t } from "#web/i18n/index.ts";
import { FindingOut } from "#web/shell/connection-notice.tsx";
import { isUnder, usePagesWithDrafts, useTenantDrafts } from "#web/shell/drafts.ts";
import { Button } from "#web/ui/button.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Checkbox, Form, TextField } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Page } from "#web/ui/page.tsx";
import { LanguageChoice, StarterChoice } from "./choices.tsx";
import { More } from "./more.tsx";
import { useCreate } from "./use-create.ts";
import { type NewFunction, PAGE, useNewFunction } from "./use-new-function.ts";
import { ZipSource } from "./zip-source.tsx";

export function CreatePage({ language }: { language?: string }): ReactNode {
  return (
    <Loaded query={useAccount()}>{(account) => <Creation account={account} language={language} />}</Loaded>
  );
}

function Creation({ account, language }: { account: Account; language?: string }): ReactNode {
  const fn = useNewFunction(language);
  const { starter } = fn;
  const create = useCreate(fn);
  const hasDraft = usePagesWithDrafts().includes(PAGE);
  return (
    <Page
      title={t("Create function")}
      summary={t("Start from a template that works, or from your own zip.")}
      actions={
        <Opener label={t("Start over")} icon={Undo2} disabled={!hasDraft || create.isPending}>
          {(close) => <StartOver onDone={create.reset} onClose={close} />}
        </Opener>
      }
    >
      <StarterChoice fn={fn} />
      <LanguageChoice fn={fn} />
      <div className="split creation">
        <div className="stack">
          {starter.id === "zip" ? (
            <ZipSource fn={fn} />
          ) : (
            <div className="card pane">
              <TextFiles
                key={`${starter.id} ${fn.language}`}
                files={fn.files}
                first={starter.entries[fn.language]}
                error={create.error?.message}
                toolbar={<small className="save-key">{t("Ctrl+S deploys")}</small>}
                onChange={fn.setFiles}
              />
            </div>
          )}
          <Variables fn={fn} />
        </div>
        <Options fn={fn} account={account} create={create} />
      </div>
    </Page>
  );
}

function Variables({ fn: { starter, env, secrets } }: { fn: NewFunction }): ReactNode {
  return (
    <div className="card padded">
      <More title={t("Variables and secrets")} isNeeded={env.rows.length + secrets.rows.length > 0}>
        <fieldset>
          <legend>{t("Environment variables")}</legend>
          <VariableRows draft={env} />
        </fieldset>
        <fieldset>
          <legend>{t("Secrets")}</legend>
          {starter.id === "webhook" && (
            <p className="muted hint">
              {t(
                "Give this random secret to the sender, or paste the sender's own. A reload makes a new one.",
              )}
            </p>
          )}
          <VariableRows draft={secrets} />
        </fieldset>
      </More>
    </div>
  );
}

function Options({
  fn,
  account,
  create,
}: {
  fn: NewFunction;
  account: Account;
  create: Action<FunctionView>;
}): ReactNode {
  const { starter, name } = fn;
  const { values, set } = fn.form;
  const obstacle = obstacleTo(fn, account);
  const form = useRef<HTMLFormElement>(null);
  useSaveKey(() => form.current?.requestSubmit());
  return (
    <Form ref={form} className="card padded stack" onSubmit={() => obstacle || create.run()}>
      <NameField value={name} onChange={(name) => set({ name })} />
      {starter.hasRoute && (
        <div className="field">
          <span className="label">URL</span>
          <span className="mono muted breaking">
            {account.base_url}/{name}
          </span>
        </div>
      )}
      {starter.id === "schedule" && (
        <TextField
          label={t("Schedule")}
          hint={t(
            "Minute, hour, day, month and weekday, or @every 90s. In UTC, unless it begins with CRON_TZ=.",
          )}
          className="mono"
          required
          pattern=".*\S.*"
          value={values.schedule}
          onChange={(schedule) => set({ schedule })}
        />
      )}
      {starter.id === "worker" && (
        <TextField
          label={t("Queue")}
          hint={t("It is made if it does not exist. Letters, digits, dots, hyphens and underscores.")}
          className="mono"
          required
          pattern="[\w.\-]{1,100}"
          value={values.queue}
          onChange={(queue) => set({ queue })}
        />
      )}
      <TtlField value={values.ttl} onChange={(ttl) => set({ ttl })} />
      {starter.id === "webhook" && <AsyncField value={values.async} onChange={(async) => set({ async })} />}
      {starter.hasRoute && (
        <Checkbox
          label={t("Private: callers need your token")}
          checked={values.private}
          onChange={(isOn) => set({ private: isOn })}
        />
      )}
      {obstacle && <Notice tone="warning" title={obstacle} />}
      {create.isPending && <FindingOut />}
      <Failure title={t("The function was not created")} error={create.error} />
      <Button
        type="submit"
        tone="primary"
        icon={Rocket}
        disabled={obstacle !== undefined}
        busy={create.isPending}
      >
        {t("Create and deploy")}
      </Button>
    </Form>
  );
}

function obstacleTo(
  { starter }: NewFunction,
  { scopes, has_queues, has_operator }: Account,
): string | undefined {
  if (scopes?.includes("deploy") === false)
    return t("Your key lacks the scope {scope}.", { scope: "deploy" });
  if (starter.id === "worker" && !(has_queues && has_operator))
    return t("This installation does not run queue triggers.");
  return undefined;
}

function StartOver({ onDone, onClose }: { onDone(): void; onClose(): void }): ReactNode {
  const drafts = useTenantDrafts();
  const startOver = (): void => {
    drafts.discard((key) => isUnder(key, [PAGE]));
    onDone();
    onClose();
  };
  return (
    <Dialog
      title={t("Start over")}
      action={t("Discard")}
      tone="danger"
      onSubmit={startOver}
      onClose={onClose}
    >
      <p>{t("Everything that you typed on this page is discarded, in every template.")}</p>
    </Dialog>
  );
}
