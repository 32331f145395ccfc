import { useState } from "react";
import type { Action } from "#web/api/action.ts";
import { api, read } from "#web/api/client.ts";
import type { FunctionView } from "#web/api/types.ts";
import { hasHandlerSettings, takesBuildCommand } from "#web/functions/handler-fields.tsx";
import type { VariablesDraft } from "#web/functions/variables/use-variables.ts";
import { t } from "#web/i18n/index.ts";
import { useSave } from "#web/shell/form-draft.ts";
import { navigate } from "#web/shell/router.ts";
import { useFollowUp } from "./next-steps.tsx";
import type { NewFunction } from "./use-new-function.ts";

export function useCreate(fn: NewFunction): Action<FunctionView> {
  const followUp = useFollowUp(fn);
  const choice = `${fn.starter.id} ${fn.language}`;
  const [tried, setTried] = useState<string>();

  async function create(): Promise<FunctionView> {
    setTried(choice);
    const body = bodyFor(fn);
    // A suggested name would move on once the list has this function, and another try would make a second one.
    fn.form.set({ suggested: { starter: fn.starter.id, name: fn.suggestedName } });
    const created = await read(api.functions.$post({}, { init: { body } }));
    await followUp();
    return created;
  }

  const action = useSave(fn.draftKeys, create, {
    onDone: ({ name }) => navigate(`/functions/${name}`),
  });
  // An error says nothing about another starter's code.
  return tried === choice ? action : { ...action, error: null };
}

/** The body that creates the function. It throws if something on the page has to be mended first. */
function bodyFor(fn: NewFunction): string | FormData {
  const { starter, language, name, archive } = fn;
  const { values } = fn.form;
  const common = {
    name,
    language,
    ttl: values.ttl.trim(),
    env: valuesOf(fn.env),
    secret_env: valuesOf(fn.secrets),
    ...(starter.hasRoute ? { private: values.private } : { route: null }),
  };
  if (starter.id !== "zip")
    return JSON.stringify({
      ...common,
      files: fn.files,
      ...(starter.id === "webhook" && { async: values.async, methods: ["POST"] }),
      ...(starter.id === "schedule" && { schedule: values.schedule.trim() }),
    });

  if (!archive) throw new Error(t("Choose a zip first."));
  const { entrypoint, start_command, build_command, handler_style } = fn.zipForm.values;
  return formOf({
    ...common,
    archive,
    entrypoint: entrypoint.trim(),
    start_command,
    ...(takesBuildCommand(language, start_command) && { build_command }),
    ...(hasHandlerSettings(language) && { handler_style, build_env_vars: valuesOf(fn.buildVariables) }),
  });
}

function valuesOf({ rows }: VariablesDraft): Record<string, string> {
  const faulty = rows.find(({ error }) => error);
  if (faulty) throw new Error([faulty.name, faulty.error].filter(Boolean).join(": "));
  return Object.fromEntries(rows.flatMap(({ name, value }) => (name ? [[name, value ?? ""]] : [])));
}

function formOf(fields: Record<string, string | boolean | object | null | undefined>): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === null || value === undefined) continue;
    form.set(name, typeof value === "string" || value instanceof File ? value : JSON.stringify(value));
  }
  return form;
}
