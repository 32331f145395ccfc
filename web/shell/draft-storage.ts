// Drafts on disk. IndexedDB has room for a zip, and keeps a Map or a File as it is.
import { createStore, entries, promisifyRequest } from "idb-keyval";

export interface Draft {
  value: unknown;
  /** Not worth a reminder, and dropped at sign-out. */
  isScratch?: boolean;
  /** Never written to disk, nor sent to another tab. */
  isSecret?: boolean;
  /** For a secret: the key of the draft that it goes with, even if another tab discards that. */
  partOf?: string;
}

export interface DraftChange {
  namespace: string;
  key: string;
  draft: Draft | undefined;
}

const store = createStore("sless-drafts", "drafts");

export async function readDrafts(namespace: string): Promise<Map<string, Draft>> {
  const all = await entries<[string, string], Draft>(store);
  return new Map(all.filter(([[owner]]) => owner === namespace).map(([[, key], draft]) => [key, draft]));
}

export function writeDraft({ namespace, key, draft }: DraftChange): Promise<void> {
  return store("readwrite", (drafts) => {
    if (draft) drafts.put(draft, [namespace, key]);
    else drafts.delete([namespace, key]);
    // Left to commit by itself, the transaction would be lost if the page closed first.
    drafts.transaction.commit();
    return promisifyRequest(drafts.transaction);
  });
}
