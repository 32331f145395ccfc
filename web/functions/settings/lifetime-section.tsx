import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { formatDateTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Countdown } from "#web/ui/clock.tsx";
import { TextField } from "#web/ui/form.tsx";
import { type Fact, Facts, Section } from "#web/ui/section.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function LifetimeSection({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Section
      title={t("Lifetime")}
      action={<Edit fn={fn} label={t("Edit lifetime")} draft="settings lifetime" dialog={LifetimeDialog} />}
    >
      <Facts
        facts={[
          [t("Created"), fn.created_at && formatDateTime(fn.created_at)],
          [t("Expires"), fn.expires_at ? formatDateTime(fn.expires_at) : t("Never")],
          ...(fn.expires_at
            ? [[t("Expires in"), <Countdown key="left" until={fn.expires_at} />] satisfies Fact]
            : []),
        ]}
      />
    </Section>
  );
}

function LifetimeDialog(props: EditorProps): ReactNode {
  const expiry = props.fn.expires_at;
  const { values, changed, set } = useFormDraft(props.draftKey, { expires: expiry !== null, ttl: "" });
  const ttl = values.expires ? values.ttl.trim() || undefined : changed.expires === false ? null : undefined;
  return (
    <SettingsDialog {...props} changes={{ ttl }}>
      <p>
        {expiry
          ? t("It is set to be deleted on {time}.", { time: formatDateTime(expiry) })
          : t("It is kept until you delete it.")}
      </p>
      <Segments
        label={t("Lifetime")}
        value={values.expires ? "expires" : "stays"}
        onChange={(choice) => set({ expires: choice === "expires" })}
        options={[
          { value: "expires", label: t("Has an expiry") },
          { value: "stays", label: t("Never expires") },
        ]}
      />
      {values.expires && (
        <TextField
          label={t("Time to live")}
          hint={
            expiry
              ? t("From now, such as 30m, 1h or 7d. Leave empty to keep the present expiry.")
              : t("From now, such as 30m, 1h or 7d.")
          }
          placeholder={expiry ? t("Unchanged") : undefined}
          required={!expiry}
          value={values.ttl}
          onChange={(ttl) => set({ ttl })}
        />
      )}
    </SettingsDialog>
  );
}
