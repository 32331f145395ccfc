import { Lock } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { hasHandlerSettings } from "#web/functions/handler-fields.tsx";
import { useVariableDraft, type Variable, VariableRows, valuesOf } from "#web/functions/variable-rows.tsx";
import { t } from "#web/i18n/index.ts";
import { Section } from "#web/ui/section.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

const columns: Column<Variable>[] = [
  { title: t("Name"), cell: ({ name }) => <span className="mono breaking">{name}</span> },
  {
    title: t("Value"),
    cell: ({ value }) =>
      value === null ? (
        <span className="row muted">
          <Lock />
          {t("Hidden")}
        </span>
      ) : (
        <span className="mono breaking">{value}</span>
      ),
  },
];

const plainOf = (fn: FunctionDetail): Variable[] =>
  Object.entries(fn.env).map(([name, value]) => ({ name, value }));
const hidden = (names: string[]): Variable[] => names.map((name) => ({ name, value: null }));

export function VariablesTab({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <div className="stack variables">
      <Variables
        title={t("Environment variables")}
        description={t("Saving deploys a new version, without a new build.")}
        action={<Edit fn={fn} label={t("Edit variables")} dialog={PlainDialog} />}
        rows={plainOf(fn)}
      />
      <Variables
        title={t("Secrets")}
        description={t("The function reads them as variables. Once saved, a value is never shown again.")}
        action={<Edit fn={fn} label={t("Edit secrets")} dialog={SecretsDialog} />}
        rows={hidden(fn.secret_env)}
        empty={t("There are no secrets.")}
      />
      {fn.kind === "simple" && hasHandlerSettings(fn.language) && (
        <Variables
          title={t("Build variables")}
          description={t(
            "Only the build sees them, such as a registry's token. Once saved, a value is never shown again.",
          )}
          action={<Edit fn={fn} label={t("Edit build variables")} dialog={BuildVariablesDialog} />}
          rows={hidden(fn.build_env_vars)}
        />
      )}
    </div>
  );
}

interface VariablesProps extends Omit<ComponentProps<typeof Section>, "children"> {
  rows: Variable[];
  empty?: string;
}

function Variables({ rows, empty = t("There are no variables."), ...section }: VariablesProps): ReactNode {
  return (
    <Section {...section}>
      <Table label={section.title} columns={columns} rows={rows} keyOf={({ name }) => name} empty={empty} />
    </Section>
  );
}

function PlainDialog(props: EditorProps): ReactNode {
  const draft = useVariableDraft(plainOf(props.fn));
  return (
    <SettingsDialog {...props} changes={{ env: valuesOf(draft.variables) }} isAllowed={!draft.repeated}>
      <VariableRows draft={draft} />
    </SettingsDialog>
  );
}

function SecretsDialog(props: EditorProps): ReactNode {
  return <HiddenValuesDialog {...props} field="secret_env" />;
}

function BuildVariablesDialog(props: EditorProps): ReactNode {
  return <HiddenValuesDialog {...props} field="build_env_vars" />;
}

function HiddenValuesDialog({
  field,
  ...props
}: EditorProps & { field: "secret_env" | "build_env_vars" }): ReactNode {
  // As they were when the dialog opened, so that one which somebody adds meanwhile is not taken for removed.
  const [initial] = useState(hidden(props.fn[field]));
  const draft = useVariableDraft(initial);
  const removed = initial.filter(({ name }) => !draft.variables.some((kept) => kept.name === name));
  const written = draft.variables.filter(({ value }) => value !== null);
  const changes = Object.fromEntries([...removed, ...written].map(({ name, value }) => [name, value]));
  return (
    <SettingsDialog
      {...props}
      changes={{ [field]: changes }}
      isAllowed={!draft.repeated}
      retries={field === "build_env_vars"}
    >
      <VariableRows draft={draft} />
    </SettingsDialog>
  );
}
