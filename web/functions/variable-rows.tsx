import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { t } from "#web/i18n/index.ts";
import { Button, IconButton } from "#web/ui/button.tsx";

export interface Variable {
  name: string;
  /** Null for a secret that the server holds. */
  value: string | null;
}

interface Row extends Variable {
  id: number;
  isHeld: boolean;
}

export interface VariableDraft {
  rows: Row[];
  setRows(rows: Row[]): void;
  /** Without the blank rows. */
  variables: Variable[];
  /** A name that is there twice. */
  repeated?: string;
}

const BLANK = { name: "", value: "" };

export function useVariableDraft(initial: Variable[]): VariableDraft {
  const [rows, setRows] = useState<Row[]>(
    (initial.length > 0 ? initial : [BLANK]).map((variable, id) => ({
      ...variable,
      id,
      isHeld: variable.value === null,
    })),
  );
  const variables = rows.filter(({ name, value }) => name || value);
  const names = variables.map(({ name }) => name);
  return {
    rows,
    setRows,
    variables,
    repeated: names.find((name, index) => name && names.indexOf(name) < index),
  };
}

export function valuesOf(variables: Variable[]): Record<string, string> {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value ?? ""]));
}

export function VariableRows({ draft: { rows, setRows, repeated } }: { draft: VariableDraft }): ReactNode {
  const update = (row: Row, change: Partial<Variable>): void =>
    setRows(rows.map((each) => (each === row ? { ...row, ...change } : each)));
  return (
    <>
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
          {t("{name} is there twice.", { name: repeated })}
        </p>
      )}
      <div>
        <Button
          icon={Plus}
          onClick={() => setRows([...rows, { ...BLANK, id: (rows.at(-1)?.id ?? 0) + 1, isHeld: false }])}
        >
          {t("Add")}
        </Button>
      </div>
    </>
  );
}
