import { useDraft } from "./drafts.ts";

export interface FormDraft<Fields> {
  values: Fields;
  change(fields: Partial<Fields>): void;
  /** The props of the control that edits this field. */
  bind<Name extends keyof Fields>(name: Name): { value: Fields[Name]; onChange(value: Fields[Name]): void };
  discard(): void;
}

/** A form whose draft holds only the fields that were changed. The others follow `initial`. */
export function useFormDraft<Fields extends object>(key: string, initial: Fields): FormDraft<Fields> {
  const [typed, setTyped] = useDraft<Partial<Fields>>(key);
  const values = { ...initial, ...typed };
  const change = (fields: Partial<Fields>): void =>
    setTyped((before) => {
      const changed = Object.entries({ ...before, ...fields }).filter(
        ([name, value]) => JSON.stringify(value) !== JSON.stringify(initial[name as keyof Fields]),
      );
      return changed.length > 0 ? (Object.fromEntries(changed) as Partial<Fields>) : undefined;
    });
  return {
    values,
    change,
    bind: (name) => ({
      value: values[name],
      onChange: (value) => change({ ...typed, [name]: value }),
    }),
    discard: () => setTyped(undefined),
  };
}
