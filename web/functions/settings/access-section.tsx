import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Facts, Section } from "#web/ui/section.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function AccessSection({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Section
      title={t("Access")}
      action={<Edit fn={fn} label={t("Edit access")} draft="settings access" dialog={AccessDialog} />}
    >
      <Facts facts={[[fn.private ? t("Private") : t("Public"), describeAccess(fn.private)]]} />
    </Section>
  );
}

function describeAccess(isPrivate: boolean): string {
  return isPrivate
    ? t("Callers must send your token or a key in the Authorization header.")
    : t("Anyone who has the URL can call it.");
}

function AccessDialog(props: EditorProps): ReactNode {
  const { values, changed, set } = useFormDraft(props.draftKey, { private: props.fn.private });
  return (
    <SettingsDialog {...props} changes={changed}>
      <Segments
        label={t("Access")}
        value={values.private ? "private" : "public"}
        onChange={(access) => set({ private: access === "private" })}
        options={[
          { value: "public", label: t("Public") },
          { value: "private", label: t("Private") },
        ]}
      />
      <p>{describeAccess(values.private)}</p>
    </SettingsDialog>
  );
}
