import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { changesOf, type Edits, isNew, nextId, type Row, rowsOf, type Variable } from "./edits.ts";

interface Options {
  saved?: Variable[];
  isSecret?: boolean;
  /** The names in the other set that the function reads: its secrets, or its plain variables. */
  otherNames?: string[];
  /** Whether an empty set shows a row to type in. */
  hasBlankRow?: boolean;
}

export interface CheckedRow extends Row {
  /** Keeps the rows from being saved. */
  error?: string;
}

export interface VariablesDraft {
  rows: CheckedRow[];
  changes: Record<string, string | null>;
  isSecret: boolean;
  isValid: boolean;
  add(): void;
  rename(row: Row, name: string): void;
  setValue(row: Row, value: string): void;
  remove(row: Row): void;
}

type Edit = NonNullable<ReturnType<Edits["get"]>>;

const NONE: Edits = new Map();

/**
 * A secret value stays in this page's memory. The stored draft has `""` in its place, so that after a reload the row
 * is still there and can ask for its value again.
 */
export function useVariables(
  key: string,
  { saved = [], isSecret = false, otherNames = [], hasBlankRow = true }: Options = {},
): VariablesDraft {
  const [stored = NONE, setStored] = useDraft<Edits>(key);
  const [secrets, setSecrets] = useDraft<ReadonlyMap<string, string>>(`${key} values`, {
    isSecret: true,
    partOf: key,
  });
  const hasSecret = (id: string): boolean => isSecret && stored.get(id)?.value !== undefined;

  const edits = new Map(stored);
  for (const [id, value] of secrets ?? []) if (hasSecret(id)) edits.set(id, { ...stored.get(id), value });
  if (hasBlankRow && rowsOf(saved, edits).length === 0) edits.set(nextId(stored), {});
  const rows = rowsOf(saved, edits);

  const update = (id: string, edit: Edit | null | undefined): void =>
    setStored((before) => withEntry(before, id, edit));
  const setSecret = (id: string, value: string | undefined): void =>
    setSecrets((before) => withEntry(before, id, value));

  /** What is typed back to how it is saved is no edit, and so cannot undo someone's later change. */
  function amend(id: string, typed: Edit): void {
    const before = saved.find(({ name }) => name === id);
    const fields = Object.entries({ ...stored.get(id), ...typed }).filter(
      ([field, text]) => text !== undefined && text !== before?.[field as keyof Edit],
    );
    update(id, fields.length > 0 || isNew(id) ? Object.fromEntries(fields) : undefined);
  }

  function errorOf(row: Row): string | undefined {
    if (hasSecret(row.id) && !secrets?.has(row.id))
      return t("Type its value again. Secret values are not kept after a reload, or shared between tabs.");
    if (otherNames.includes(row.name))
      return isSecret
        ? t("{name} is a plain variable already. Remove that one first.", { name: row.name })
        : t("{name} is a secret already. Remove that one first.", { name: row.name });
    return nameErrorOf(row, rows);
  }

  const checked = rows.map((row) => ({ ...row, error: errorOf(row) }));
  return {
    rows: checked,
    changes: changesOf(saved, edits),
    isSecret,
    isValid: checked.every(({ error }) => !error),
    add() {
      // The blank row of an empty set is not in the draft yet.
      for (const id of edits.keys()) if (!stored.has(id)) update(id, {});
      update(nextId(edits), {});
    },
    rename: ({ id }, name) => amend(id, { name }),
    setValue({ id }, value) {
      if (!isSecret) return amend(id, { value });
      // An empty field leaves a stored secret as it is, but clears a value that a starter has filled in.
      const isTyped = value !== "" || Boolean(saved.find(({ name }) => name === id)?.value);
      setSecret(id, isTyped ? value : undefined);
      amend(id, { value: isTyped ? "" : undefined });
    },
    remove({ id }) {
      setSecret(id, undefined);
      update(id, isNew(id) ? undefined : null);
    },
  };
}

function nameErrorOf({ id, name, value }: Row, rows: Row[]): string | undefined {
  if (!name) return value || !isNew(id) ? t("It needs a name.") : undefined;
  if (!/^[A-Za-z_]\w*$/.test(name))
    return t("A name has Latin letters, digits and _, and does not start with a digit.");
  const isRepeated = rows.find((row) => row.name === name)?.id !== id;
  return isRepeated ? t("{name} is there twice.", { name }) : undefined;
}

/** `undefined` removes the entry, and an empty map is no draft. */
function withEntry<T>(
  before: ReadonlyMap<string, T> | undefined,
  key: string,
  value: T | undefined,
): ReadonlyMap<string, T> | undefined {
  const after = new Map(before);
  if (value === undefined) after.delete(key);
  else after.set(key, value);
  return after.size > 0 ? after : undefined;
}
