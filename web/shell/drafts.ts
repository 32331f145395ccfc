// The one place for typed work. A draft belongs to its tenant and is shared by the browser's tabs, so leaving a page,
// a reload and the end of a sign-in all lose nothing.
import {
  createContext,
  type Dispatch,
  type SetStateAction,
  useCallback,
  useContext,
  useSyncExternalStore,
} from "react";
import { type Draft, type DraftChange, readDrafts, writeDraft } from "./draft-storage.ts";
import { Store, useStore } from "./store.ts";

const otherTabs = new BroadcastChannel("sless.drafts");
/** They stay through a sign-out, since some drafts are only in memory. */
const opened = new Map<string, TenantDrafts>();

export class TenantDrafts {
  readonly all = new Store<ReadonlyMap<string, Draft>>(new Map());
  /** Whether the browser has refused to store one, as it does when its disk is full. */
  readonly isRefused = new Store(false);
  readonly loaded: Promise<void>;
  readonly #refused = new Set<string>();

  constructor(private readonly namespace: string) {
    this.loaded = readDrafts(namespace).then(
      (stored) => this.all.set(new Map([...stored, ...this.all.get()])),
      // Without storage the console still works, and the first draft brings a warning.
      () => {},
    );
  }

  set(key: string, draft: Draft | undefined): void {
    const before = this.all.get().get(key);
    if (draft?.value === before?.value) return;
    this.show(key, draft);
    const change = { namespace: this.namespace, key, draft: draft?.isSecret ? undefined : draft };
    if (!change.draft && (!before || before.isSecret)) return;
    otherTabs.postMessage(change);
    writeDraft(change).then(
      () => this.#noteRefusal(key, false),
      () => this.#noteRefusal(key, draft !== undefined),
    );
  }

  show(key: string, draft: Draft | undefined): void {
    const all = new Map(this.all.get());
    if (draft) all.set(key, draft);
    else for (const [each, { partOf }] of all) if (each === key || partOf === key) all.delete(each);
    this.all.set(all);
  }

  discard(isMeant: (key: string, draft: Draft) => boolean): void {
    for (const [key, draft] of this.all.get()) if (isMeant(key, draft)) this.set(key, undefined);
  }

  get wouldBeLostWithPage(): boolean {
    return this.isRefused.get() || [...this.all.get().values()].some((it) => it.isSecret && !it.isScratch);
  }

  #noteRefusal(key: string, isRefused: boolean): void {
    if (isRefused) this.#refused.add(key);
    else this.#refused.delete(key);
    this.isRefused.set(this.#refused.size > 0);
  }
}

otherTabs.addEventListener("message", ({ data: { namespace, key, draft } }: MessageEvent<DraftChange>) =>
  opened.get(namespace)?.show(key, draft),
);

addEventListener("beforeunload", (event) => {
  if ([...opened.values()].some((drafts) => drafts.wouldBeLostWithPage)) event.preventDefault();
});

export function draftsOf(namespace: string): TenantDrafts {
  const drafts = opened.get(namespace) ?? new TenantDrafts(namespace);
  opened.set(namespace, drafts);
  return drafts;
}

export const DraftsContext = createContext<TenantDrafts | undefined>(undefined);

export function useTenantDrafts(): TenantDrafts {
  const drafts = useContext(DraftsContext);
  if (!drafts) throw new Error("Drafts are used outside a tenant's pages.");
  return drafts;
}

/**
 * Like `useState`, where `undefined` is no draft. The key is the address of the page that shows the draft, and then
 * a space and any name. The setter still works once the component has gone.
 */
export function useDraft<T>(
  key: string,
  { isSecret, isScratch, partOf }: Omit<Draft, "value"> = {},
): [T | undefined, Dispatch<SetStateAction<T | undefined>>] {
  const drafts = useTenantDrafts();
  const current = useCallback(() => drafts.all.get().get(key)?.value as T | undefined, [drafts, key]);
  const set = useCallback(
    (next: SetStateAction<T | undefined>) => {
      const value = next instanceof Function ? next(current()) : next;
      drafts.set(key, value === undefined ? undefined : { value, isSecret, isScratch, partOf });
    },
    [drafts, key, current, isSecret, isScratch, partOf],
  );
  return [useSyncExternalStore(drafts.all.subscribe, current), set];
}

/** Whether the key is one of these, or one of these and more words. */
export function isUnder(key: string, keys: string[]): boolean {
  return keys.some((each) => `${key} `.startsWith(`${each} `));
}

export function pageOfDraft(key: string): string {
  return key.split(" ", 1)[0] ?? "";
}

/** The addresses of the pages that have unsaved work. */
export function usePagesWithDrafts(): string[] {
  const unsaved = [...useStore(useTenantDrafts().all)].filter(([, { isScratch }]) => !isScratch);
  return [...new Set(unsaved.map(([key]) => pageOfDraft(key)))].sort();
}
