import type { ReactNode } from "react";
import type { FunctionDetail, SettingsRequest } from "#web/api/types.ts";
import { EntrypointField } from "#web/functions/fields.tsx";
import { formatMegabytes, formatSeconds } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { TextField } from "#web/ui/form.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function RuntimeSection({ fn }: { fn: FunctionDetail }): ReactNode {
  const ofFission: [string, ReactNode][] = [
    [t("Environment"), fn.environment],
    [t("Package"), fn.package],
  ];
  return (
    <Section
      title={t("Runtime")}
      action={
        <Edit fn={fn} label={t("Edit runtime")} draft="settings runtime" mayMendCode dialog={RuntimeDialog} />
      }
    >
      <Facts
        facts={[
          [t("Memory"), fn.memory_mb && formatMegabytes(fn.memory_mb)],
          [t("Timeout"), formatSeconds(fn.timeout_sec)],
          [t("Instances"), fn.max_scale === 0 ? t("Switched off") : `${fn.min_scale}–${fn.max_scale}`],
          [t("Calls per instance"), fn.max_concurrency ?? t("As many as the runtime can take")],
          [
            t("Sleeps when idle for"),
            fn.idle_timeout_sec ? formatSeconds(fn.idle_timeout_sec) : t("The installation's default"),
          ],
          [t("Entrypoint"), fn.entrypoint ?? t("Automatic")],
          ...(fn.kind === "plain" ? ofFission : []),
        ]}
      />
    </Section>
  );
}

const numbers = [
  { field: "memory_mb", label: t("Memory, MB"), min: 32, required: true },
  { field: "timeout_sec", label: t("Timeout, seconds"), min: 1, required: true },
  {
    field: "min_scale",
    label: t("Fewest instances"),
    min: 0,
    required: true,
    hint: t("These run even when idle."),
  },
  { field: "max_scale", label: t("Most instances"), min: 1, required: true },
  {
    field: "max_concurrency",
    label: t("Calls per instance"),
    min: 1,
    max: 1000,
    hint: t("At the same time. Leave empty for as many as the runtime can take: one for PHP, Ruby and Perl."),
  },
  {
    field: "idle_timeout_sec",
    label: t("Idle time before sleep, seconds"),
    min: 5,
    max: 86_400,
    hint: t("Leave empty for the installation's default."),
  },
] as const;

type Typed = Record<(typeof numbers)[number]["field"] | "entrypoint", string>;

function RuntimeDialog(props: EditorProps): ReactNode {
  const { fn } = props;
  const saved = Object.fromEntries(numbers.map(({ field }) => [field, String(fn[field] ?? "")]));
  const { values, changed, set } = useFormDraft(props.draftKey, {
    ...saved,
    entrypoint: fn.entrypoint ?? "",
  } as Typed);
  const changes: SettingsRequest = { entrypoint: changed.entrypoint?.trim() };
  for (const { field } of numbers)
    if (field in changed) changes[field] = values[field] ? Number(values[field]) : null;
  const isCrossed = values.max_scale !== "" && Number(values.min_scale) > Number(values.max_scale);
  return (
    <SettingsDialog {...props} changes={changes} isAllowed={!isCrossed}>
      <div className="pairs aligned">
        {numbers.map(({ field, label, ...rules }) => (
          <TextField
            key={field}
            label={label}
            hint={"hint" in rules ? rules.hint : undefined}
            type="number"
            // A saved value must not block the other fields, as the 0 of a function that is switched off would.
            {...(field in changed && rules)}
            value={values[field]}
            onChange={(text) => set({ [field]: text })}
          />
        ))}
      </div>
      {isCrossed && (
        <p className="cause" role="alert">
          {t("The fewest instances cannot be more than the most.")}
        </p>
      )}
      <EntrypointField value={values.entrypoint} onChange={(entrypoint) => set({ entrypoint })} />
    </SettingsDialog>
  );
}
