// Changes to a set of variables. They are laid over the set as it is now, so they never touch another's change.

export interface Variable {
  name: string;
  /** Null for a secret that the server holds. */
  value: string | null;
}

export interface Row extends Variable {
  /** The name under which it is saved, or for a new row a word that is no variable's name. */
  id: string;
}

/** What was typed in each row, by its id. Null removes the row. */
export type Edits = ReadonlyMap<string, Partial<{ name: string; value: string }> | null>;

export function isNew(id: string): boolean {
  return id.startsWith("+");
}

export function nextId(edits: Edits): string {
  return `+${Math.max(0, ...[...edits.keys()].filter(isNew).map(Number)) + 1}`;
}

export function rowsOf(saved: Variable[], edits: Edits): Row[] {
  const rows = new Map<string, Row>(
    saved.map((variable) => [variable.name, { ...variable, id: variable.name }]),
  );
  for (const [id, edit] of edits) {
    // A row that someone else has removed meanwhile stays, since it has been typed in.
    const before = rows.get(id) ?? { id, name: isNew(id) ? "" : id, value: "" };
    if (edit) rows.set(id, { ...before, ...edit });
    else rows.delete(id);
  }
  return [...rows.values()];
}

/** The value of each variable that is added or changed, and null for each that is removed. */
export function changesOf(saved: Variable[], edits: Edits): Record<string, string | null> {
  const before = new Map(saved.map(({ name, value }) => [name, value]));
  const rows = rowsOf(saved, edits).filter(({ name }) => name);
  const removed = saved.filter(({ name }) => !rows.some((row) => row.name === name));
  const written = rows.filter(({ name, value }) => value !== before.get(name));
  return Object.fromEntries([
    ...removed.map(({ name }) => [name, null]),
    ...written.map(({ name, value }) => [name, value]),
  ]);
}
