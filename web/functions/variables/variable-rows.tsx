import { Plus, TriangleAlert, X } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";
import { flushSync } from "react-dom";
import { t } from "#web/i18n/index.ts";
import { Button, IconButton } from "#web/ui/button.tsx";
import { isNew } from "./edits.ts";
import type { CheckedRow, VariablesDraft } from "./use-variables.ts";

export function VariableRows({ draft }: { draft: VariablesDraft }): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const add = (): void => {
    flushSync(draft.add);
    [...(list.current?.querySelectorAll("input") ?? [])].at(-1)?.focus();
  };
  return (
    <div className="variable-rows" ref={list}>
      {draft.rows.map((row, index) => (
        <VariableRow key={row.id} draft={draft} row={row} number={index + 1} />
      ))}
      <div>
        <Button icon={Plus} onClick={add}>
          {t("Add")}
        </Button>
      </div>
    </div>
  );
}

function VariableRow({
  draft,
  row,
  number,
}: {
  draft: VariablesDraft;
  row: CheckedRow;
  number: number;
}): ReactNode {
  const note = useId();
  const isHeld = draft.isSecret && !isNew(row.id);
  const field = { autoComplete: "off", autoCapitalize: "off", spellCheck: false, "aria-describedby": note };
  return (
    <div className="variable-row">
      <input
        {...field}
        className="mono"
        aria-label={t("Name {number}", { number })}
        aria-invalid={row.error !== undefined}
        placeholder={t("Name")}
        title={row.name}
        readOnly={isHeld}
        value={row.name}
        onChange={(event) => draft.rename(row, event.target.value.trim())}
      />
      <textarea
        {...field}
        rows={1}
        aria-label={t("Value {number}", { number })}
        placeholder={row.value === null ? t("Unchanged") : t("Value")}
        value={row.value ?? ""}
        onChange={(event) => draft.setValue(row, event.target.value)}
      />
      <IconButton
        icon={X}
        label={t("Remove {name}", { name: row.name || number })}
        onClick={() => draft.remove(row)}
      />
      <div id={note} className="note" aria-live="polite">
        {row.error ? (
          <p className="cause">{row.error}</p>
        ) : (
          draft.isSecret && <SecretWarning row={row} onChange={(value) => draft.setValue(row, value)} />
        )}
      </div>
    </div>
  );
}

/** These are only pointed out: a key in PEM rightly ends in a line break. Once it is saved, nobody could see them. */
function SecretWarning({
  row: { name, value },
  onChange,
}: {
  row: CheckedRow;
  onChange(value: string): void;
}): ReactNode {
  if (value === null || (value === "" ? !name : value === value.trim())) return null;
  const ofSpace = /[\r\n]$/.test(value)
    ? t("The value ends with a line break.")
    : t("The value begins or ends with a space.");
  return (
    <p className="row wrap doubt">
      <TriangleAlert />
      {value === "" ? t("It has no value, and would be saved empty.") : ofSpace}
      {value !== "" && <Button onClick={() => onChange(value.trim())}>{t("Trim it")}</Button>}
    </p>
  );
}
