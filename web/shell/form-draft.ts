// Forms whose typed work is a draft.
import { useRef } from "react";
import { type Action, type ActionOptions, useAction } from "#web/api/action.ts";
import { isUnder, useDraft, useTenantDrafts } from "./drafts.ts";

export interface FormDraft<Fields> {
  values: Fields;
  /** Only the fields that differ from those that are saved. */
  changed: Partial<Fields>;
  set(fields: Partial<Fields>): void;
  /** The props of the control that edits this field. */
  bind<Name extends keyof Fields>(name: Name): { value: Fields[Name]; onChange(value: Fields[Name]): void };
}

/** The draft holds only what was changed, so any other field follows what someone else saves meanwhile. */
export function useFormDraft<Fields extends object>(key: string, saved: Fields): FormDraft<Fields> {
  const [typed, setTyped] = useDraft<Partial<Fields>>(key);
  const values = { ...saved, ...typed };
  const differing = (fields: object = {}): Partial<Fields> =>
    Object.fromEntries(
      Object.entries(fields).filter(
        ([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name as keyof Fields]),
      ),
    ) as Partial<Fields>;
  const set = (fields: object): void =>
    setTyped((before) => {
      const after = differing({ ...before, ...fields });
      return Object.keys(after).length > 0 ? after : undefined;
    });
  return {
    values,
    changed: differing(typed),
    set,
    bind: (name) => ({ value: values[name], onChange: (value) => set({ [name]: value }) }),
  };
}

export interface Save<Result> extends Action<Result> {
  /** Discards the drafts without sending them. */
  discard(): void;
}

/** An action that sends the drafts under these keys. Its success discards each, unless it was typed in meanwhile. */
export function useSave<Result>(
  keys: string[],
  send: () => Promise<Result>,
  options: ActionOptions<Result, void> = {},
): Save<Result> {
  const drafts = useTenantDrafts();
  const sent = useRef(drafts.all.get());
  const action = useAction(
    () => {
      const sending = send();
      sent.current = drafts.all.get();
      return sending;
    },
    {
      ...options,
      onSuccess(result) {
        const isTypedIn = (key: string): boolean => drafts.all.get().get(key) !== sent.current.get(key);
        drafts.discard((key) => isUnder(key, keys) && !isTypedIn(key));
        options.onSuccess?.(result);
      },
    },
  );
  return { ...action, discard: () => drafts.discard((key) => isUnder(key, keys)) };
}
