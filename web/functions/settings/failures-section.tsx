import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { AsyncField } from "#web/functions/fields.tsx";
import { LinkIfFound, useFunctionNames } from "#web/functions/names.tsx";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Select, TextField } from "#web/ui/form.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function FailuresSection({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Section
      title={t("Async calls and failures")}
      action={
        <Edit
          fn={fn}
          label={t("Edit async calls and failures")}
          draft="settings failures"
          dialog={FailuresDialog}
        />
      }
    >
      <Facts
        facts={[
          [
            t("A request to its URL"),
            fn.async ? t("Answers 202, and calls it afterwards") : t("Waits for the function's answer"),
          ],
          [t("Retries of an async call"), fn.max_retries],
          [
            t("On failure, call"),
            fn.on_failure ? <LinkIfFound key="link" name={fn.on_failure} /> : t("No function"),
          ],
        ]}
      />
    </Section>
  );
}

function FailuresDialog(props: EditorProps): ReactNode {
  const { fn } = props;
  const saved = { async: fn.async, max_retries: String(fn.max_retries), on_failure: fn.on_failure };
  const { values, changed, set } = useFormDraft(props.draftKey, saved);
  const others = useFunctionNames([fn.on_failure ?? [], values.on_failure ?? []].flat()).filter(
    (name) => name !== fn.name,
  );
  const max_retries = changed.max_retries === undefined ? undefined : Number(changed.max_retries);
  return (
    <SettingsDialog {...props} changes={{ ...changed, max_retries }}>
      <AsyncField value={values.async} onChange={(async) => set({ async })} />
      <TextField
        label={t("Retries of an async call")}
        hint={t("After the last one, the call becomes a dead letter.")}
        type="number"
        required
        min={0}
        max={1000}
        value={values.max_retries}
        onChange={(max_retries) => set({ max_retries })}
      />
      <Select
        label={t("On failure, call")}
        hint={t(
          "It is told of each message, async call, job, scheduled call or rollout that fails for good.",
        )}
        options={{ "": t("No function"), ...Object.fromEntries(others.map((name) => [name, name])) }}
        value={values.on_failure ?? ""}
        onChange={(name) => set({ on_failure: name || null })}
      />
    </SettingsDialog>
  );
}
