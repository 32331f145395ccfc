import { Lock } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { hasHandlerSettings } from "#web/functions/handler-fields.tsx";
import type { Variable } from "#web/functions/variables/edits.ts";
import { useVariables, type VariablesDraft } from "#web/functions/variables/use-variables.ts";
import { VariableRows } from "#web/functions/variables/variable-rows.tsx";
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
        action={
          <Edit fn={fn} label={t("Edit variables")} draft="variables env" mayMendCode dialog={PlainDialog} />
        }
        rows={plainOf(fn)}
      />
      <Variables
        title={t("Secrets")}
        description={t("The function reads them as variables. Once saved, a value is never shown again.")}
        action={
          <Edit
            fn={fn}
            label={t("Edit secrets")}
            draft="variables secrets"
            mayMendCode
            dialog={SecretsDialog}
          />
        }
        rows={hidden(fn.secret_env)}
        empty={t("There are no secrets.")}
      />
      {fn.kind === "simple" && hasHandlerSettings(fn.language) && (
        <Variables
          title={t("Build variables")}
          description={t(
            "Only the build sees them. Use one for a registry's token. Once saved, a value is never shown again.",
          )}
          action={
            <Edit
              fn={fn}
              label={t("Edit build variables")}
              draft="variables build"
              mayMendCode
              dialog={BuildVariablesDialog}
            />
          }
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
  const { fn, draftKey } = props;
  const draft = useVariables(draftKey, { saved: plainOf(fn), otherNames: fn.secret_env });
  return <VariablesDialog {...props} field="env_changes" draft={draft} />;
}

function SecretsDialog(props: EditorProps): ReactNode {
  const { fn, draftKey } = props;
  const draft = useVariables(draftKey, {
    saved: hidden(fn.secret_env),
    isSecret: true,
    otherNames: Object.keys(fn.env),
  });
  return <VariablesDialog {...props} field="secret_env" draft={draft} />;
}

function BuildVariablesDialog(props: EditorProps): ReactNode {
  const draft = useVariables(props.draftKey, { saved: hidden(props.fn.build_env_vars), isSecret: true });
  return <VariablesDialog {...props} field="build_env_vars" draft={draft} />;
}

interface VariablesDialogProps extends EditorProps {
  field: "env_changes" | "secret_env" | "build_env_vars";
  draft: VariablesDraft;
}

function VariablesDialog({ field, draft, ...props }: VariablesDialogProps): ReactNode {
  const changes = Object.keys(draft.changes).length > 0 ? { [field]: draft.changes } : {};
  return (
    <SettingsDialog {...props} changes={changes} isAllowed={draft.isValid}>
      <VariableRows draft={draft} />
    </SettingsDialog>
  );
}
