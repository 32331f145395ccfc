import { Lock, Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { FunctionDetail, SettingsRequest } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Button, IconButton } from "#web/ui/button.tsx";
import { Section } from "#web/ui/section.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

interface Variable {
  name: string;
  /** Null for a secret that the server holds. */
  value: string | null;
}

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
const secretsOf = (fn: FunctionDetail): Variable[] => fn.secret_env.map((name) => ({ name, value: null }));

export function VariablesTab({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <div className="stack variables">
      <Section
        title={t("Environment variables")}
        description={t("Saving deploys a new version, without a new build.")}
        action={<Edit fn={fn} label={t("Edit variables")} dialog={PlainDialog} />}
      >
        <Table
          label={t("Environment variables")}
          columns={columns}
          rows={plainOf(fn)}
          keyOf={({ name }) => name}
          empty={t("There are no variables.")}
        />
      </Section>
      <Section
        title={t("Secrets")}
        description={t("The function reads them as variables. Once saved, a value is never shown again.")}
        action={<Edit fn={fn} label={t("Edit secrets")} dialog={SecretsDialog} />}
      >
        <Table
          label={t("Secrets")}
          columns={columns}
          rows={secretsOf(fn)}
          keyOf={({ name }) => name}
          empty={t("There are no secrets.")}
        />
      </Section>
    </div>
  );
}

function PlainDialog(props: EditorProps): ReactNode {
  return (
    <VariablesDialog
      {...props}
      initial={plainOf(props.fn)}
      changesOf={(variables) => ({
        env: Object.fromEntries(variables.map(({ name, value }) => [name, value ?? ""])),
      })}
    />
  );
}

function SecretsDialog(props: EditorProps): ReactNode {
  // As they were when the dialog opened, so that one which somebody adds meanwhile is not taken for removed.
  const [initial] = useState(secretsOf(props.fn));
  const changesOf = (variables: Variable[]): SettingsRequest => {
    const removed = initial.filter(({ name }) => !variables.some((kept) => kept.name === name));
    const written = variables.filter(({ value }) => value !== null);
    return {
      secret_env: Object.fromEntries([...removed, ...written].map(({ name, value }) => [name, value])),
    };
  };
  return <VariablesDialog {...props} initial={initial} changesOf={changesOf} />;
}

interface Row extends Variable {
  id: number;
  isHeld: boolean;
}

function VariablesDialog({
  initial,
  changesOf,
  ...props
}: EditorProps & { initial: Variable[]; changesOf(variables: Variable[]): SettingsRequest }): ReactNode {
  const blank = { name: "", value: "" };
  const [rows, setRows] = useState<Row[]>(
    (initial.length > 0 ? initial : [blank]).map((variable, id) => ({
      ...variable,
      id,
      isHeld: variable.value === null,
    })),
  );
  const update = (row: Row, change: Partial<Variable>): void =>
    setRows(rows.map((each) => (each === row ? { ...row, ...change } : each)));
  const filled = rows.filter(({ name, value }) => name || value);
  const repeated = filled.find(
    ({ name }, index) => name && filled.findIndex((other) => other.name === name) < index,
  );
  return (
    <SettingsDialog {...props} changes={changesOf(filled)} isAllowed={!repeated}>
      {rows.map((row, index) => (
        <div className="variable" key={row.id}>
          <input
            className="mono"
            aria-label={t("Name {number}", { number: index + 1 })}
            placeholder={t("Name")}
            required={Boolean(row.value)}
            readOnly={row.isHeld}
            autoComplete="off"
            spellCheck={false}
            value={row.name}
            onChange={(event) => update(row, { name: event.target.value.trim() })}
          />
          <textarea
            rows={1}
            aria-label={t("Value {number}", { number: index + 1 })}
            placeholder={row.isHeld ? t("Unchanged") : t("Value")}
            autoComplete="off"
            spellCheck={false}
            value={row.value ?? ""}
            onChange={(event) => update(row, { value: event.target.value || (row.isHeld ? null : "") })}
          />
          <IconButton
            icon={X}
            label={t("Remove {name}", { name: row.name || index + 1 })}
            onClick={() => setRows(rows.filter((each) => each !== row))}
          />
        </div>
      ))}
      {repeated && (
        <p className="cause" role="alert">
          {t("{name} is there twice.", { name: repeated.name })}
        </p>
      )}
      <div>
        <Button
          icon={Plus}
          onClick={() => setRows([...rows, { ...blank, id: (rows.at(-1)?.id ?? 0) + 1, isHeld: false }])}
        >
          {t("Add")}
        </Button>
      </div>
    </SettingsDialog>
  );
}
