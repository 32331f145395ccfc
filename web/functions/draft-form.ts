// Forms whose typed work is a draft.
import { useDraft, useTenantDrafts } from "#web/shell/drafts.ts";

export interface DraftForm<T> {
  values: T;
  /** Only the fields that differ from those that are saved. */
  changed: Partial<T>;
  set(fields: Partial<T>): void;
}

/** The draft holds only what was changed, so any other field follows what someone else saves meanwhile. */
export function useForm<T extends object>({ draftKey }: { draftKey: string }, saved: T): DraftForm<T> {
  const [typed, setTyped] = useDraft<Partial<T>>(draftKey);
  const differing = (fields: Partial<T> = {}): Partial<T> =>
    Object.fromEntries(
      Object.entries(fields).filter(
        ([field, value]) => JSON.stringify(value) !== JSON.stringify(saved[field as keyof T]),
      ),
    ) as Partial<T>;
  return {
    values: { ...saved, ...typed },
    changed: differing(typed),
    set: (fields) =>
      setTyped((before) => {
        const after = differing({ ...before, ...fields });
        return Object.keys(after).length > 0 ? after : undefined;
      }),
  };
}

/**
 * Notes the drafts that have this key, or this key and more words, and gives a function that discards them. One that
 * has been typed in since then stays.
 */
export function useDraftDiscarder(): (...keys: string[]) => () => void {
  const drafts = useTenantDrafts();
  return (...keys) => {
    const noted = drafts.all.get();
    return () =>
      drafts.discard(
        (key, draft) => draft === noted.get(key) && keys.some((each) => `${key} `.startsWith(`${each} `)),
      );
  };
}
