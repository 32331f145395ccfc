import { useMutation } from "@tanstack/react-query";
import { Rocket } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { api, read } from "#web/api/client.ts";
import { refreshFunction, useAccount, useFunctions, useLanguages } from "#web/api/queries.ts";
import type { Account, LanguageRow, StyleSetting } from "#web/api/types.ts";
import { faultIn } from "#web/editor/fault.ts";
import { LazyEditor } from "#web/editor/lazy-editor.tsx";
import { t } from "#web/i18n/index.ts";
import { useInterruptible } from "#web/shell/interrupted.ts";
import { navigate, useLeaveGuard } from "#web/shell/router.ts";
import { Button } from "#web/ui/button.tsx";
import { Checkbox, Form, TextField, ZipField } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Page } from "#web/ui/page.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { freeName, NameField, TtlField } from "./fields.tsx";
import { BuildCommandField, hasHandlerSettings, StartCommandField, StyleField } from "./handler-fields.tsx";
import { Language } from "./labels.tsx";
import { type Template, templateOf, templates } from "./templates.ts";
import { useVariableDraft, VariableRows, valuesOf } from "./variable-rows.tsx";

export function CreatePage({ language }: { language?: string }): ReactNode {
  return (
    <Loaded query={useAccount()}>{(account) => <CreateForm account={account} language={language} />}</Loaded>
  );
}

function CreateForm({ account, language }: { account: Account; language?: string }): ReactNode {
  const key = `/new ${account.namespace}`;
  const [chosenLanguage, setLanguage] = useInterruptible<string>(`${key} language`);
  const template = templateOf(chosenLanguage ?? language) ?? templates[0];
  const [source, setSource] = useState<"template" | "zip">("template");
  const [edited = {}, setEdited] = useInterruptible<Record<string, string>>(`${key} code`);
  const [archive, setArchive] = useState<File>();
  const [typedName, setName] = useInterruptible<string>(`${key} name`);
  const [options, setOptions] = useState({ ttl: "", entrypoint: "", private: false });
  const [style, setStyle] = useState<StyleSetting>("auto");
  const [buildCommand, setBuildCommand] = useState<string | null>(null);
  const [startCommand, setStartCommand] = useState<string | null>(null);
  const buildVariables = useVariableDraft([]);
  const suggestedName = freeName("hello", useFunctions().data);
  const name = typedName ?? suggestedName;
  const code = edited[template.path] ?? template.code;

  const create = useMutation({
    mutationFn() {
      // Or the suggestion would move on as soon as the list has this function.
      setName(name);
      const { entrypoint, ...rest } = options;
      const fields = { name, language: template.language, ...rest };
      const build = hasHandlerSettings(template.language) && {
        build_command: buildCommand,
        build_env_vars: valuesOf(buildVariables.variables),
      };
      const body =
        source === "zip"
          ? formOf({
              ...fields,
              ...build,
              entrypoint,
              handler_style: style,
              start_command: startCommand,
              archive,
            })
          : JSON.stringify({ ...fields, files: { [template.path]: code } });
      return read(api.functions.$post({}, { init: { body } }));
    },
    onSuccess: (created) => refreshFunction(created.name),
  });
  const fault = useMemo(
    () => faultIn(create.error?.message ?? "", [template.path]),
    [create.error, template],
  );
  useLeaveGuard("/new", code !== template.code);

  return (
    <Page title={t("Create function")} summary={t("Start from a template that works, or from your own zip.")}>
      <Form
        className="stack"
        onSubmit={() =>
          create.mutate(undefined, { onSuccess: (created) => navigate(`/functions/${created.name}`) })
        }
      >
        <LanguageChoice
          value={template}
          onChange={(chosen) => {
            setLanguage(chosen.language);
            setStyle("auto");
          }}
        />
        <div className="split">
          <div className="card pane">
            <div className="toolbar">
              <Segments
                label={t("Start from")}
                value={source}
                onChange={(chosen) => {
                  setSource(chosen);
                  setArchive(undefined);
                }}
                options={[
                  { value: "template", label: t("Template") },
                  { value: "zip", label: t("Upload a zip") },
                ]}
              />
              {source === "template" && <span className="mono muted">{template.path}</span>}
            </div>
            {source === "template" ? (
              <LazyEditor
                path={template.path}
                text={code}
                fault={fault}
                onChange={(text) => setEdited({ ...edited, [template.path]: text })}
              />
            ) : (
              <div className="padded stack">
                <ZipField onChange={setArchive} />
                <TextField
                  label={t("Entrypoint")}
                  hint={t("Leave empty to have it detected.")}
                  value={options.entrypoint}
                  onChange={(entrypoint) => setOptions({ ...options, entrypoint })}
                />
                <StartCommandField value={startCommand} onChange={setStartCommand} />
                {hasHandlerSettings(template.language) && (
                  <details className="more">
                    <summary>{t("Handler and build")}</summary>
                    <div className="stack">
                      <StyleField language={template.language} value={style} onChange={setStyle} />
                      <BuildCommandField value={buildCommand} onChange={setBuildCommand} />
                      <fieldset className="stack">
                        <legend>{t("Build variables")}</legend>
                        <VariableRows draft={buildVariables} />
                      </fieldset>
                    </div>
                  </details>
                )}
              </div>
            )}
          </div>
          <div className="card padded stack">
            <NameField value={name} onChange={setName} />
            <div className="field">
              <span className="label">URL</span>
              <span className="mono muted breaking">
                {account.base_url}/{name}
              </span>
            </div>
            <TtlField value={options.ttl} onChange={(ttl) => setOptions({ ...options, ttl })} />
            <Checkbox
              label={t("Private: callers need your token")}
              checked={options.private}
              onChange={(isPrivate) => setOptions({ ...options, private: isPrivate })}
            />
            <Failure title={t("The function was not created")} error={create.error} />
            <Button
              type="submit"
              tone="primary"
              icon={Rocket}
              disabled={
                source === "zip" && hasHandlerSettings(template.language) && Boolean(buildVariables.repeated)
              }
              busy={create.isPending}
            >
              {t("Create and deploy")}
            </Button>
          </div>
        </div>
      </Form>
    </Page>
  );
}

function formOf(fields: Record<string, string | boolean | object | null | undefined>): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === null || value === undefined) continue;
    form.set(name, typeof value === "string" || value instanceof File ? value : JSON.stringify(value));
  }
  return form;
}

function LanguageChoice({
  value,
  onChange,
}: {
  value: Template;
  onChange(template: Template): void;
}): ReactNode {
  const languages = useLanguages().data;
  const obstacleOf = ({ language }: Template): LanguageRow | undefined =>
    languages?.find(({ name, available }) => name === language && !available);
  const obstacle = obstacleOf(value);
  return (
    <>
      <div className="choices" role="radiogroup" aria-label={t("Language")}>
        {templates.map((template) => (
          <label key={template.language}>
            <input
              type="radio"
              name="language"
              checked={template === value}
              onChange={() => onChange(template)}
            />
            <Language name={template.language} />
            {obstacleOf(template) && <small className="muted">{t("Not installed")}</small>}
          </label>
        ))}
      </div>
      {obstacle && (
        <Notice
          tone="warning"
          title={t("This installation cannot run {language}", { language: value.title })}
        >
          <p>{obstacle.reason}</p>
        </Notice>
      )}
    </>
  );
}
