// The server keeps code that is building or has failed only until the next deploy, which may be someone else's. So
// the browser keeps a copy of what the editor sent, and makes it a draft again if it is replaced before it has served.
import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { type CodeDraft, combined, isOutdated, type Listing } from "./draft.ts";
import { type SetDraft, useCodeDraft } from "./use-code.ts";

export function useSentCode(name: string): [CodeDraft | undefined, SetDraft] {
  return useDraft<CodeDraft>(`/functions/${name}/code sent`, { isScratch: true });
}

/** Gives a function that moves the copy back into the editor, under what was typed since. */
export function useRestoreSentCode(name: string): () => void {
  const [, setSent] = useSentCode(name);
  const [, setDraft] = useCodeDraft(name);
  return useCallback(
    () =>
      setSent((sent) => {
        if (sent) setDraft((draft) => ({ ...combined(sent, draft ?? sent), revision: sent.revision }));
        return undefined;
      }),
    [setSent, setDraft],
  );
}

/** Drops the copy once it has become a version, and restores it once other code has taken its place. */
export function useFollowSentCode(name: string, listing: Listing, isDeploying: boolean): void {
  const [sent, setSent] = useSentCode(name);
  const restore = useRestoreSentCode(name);
  const isReplaced = sent !== undefined && !isDeploying && isOutdated(sent, listing);
  // It may have served for a while, with this page closed.
  const { data: revisions } = useQuery({
    queryKey: [pathOf(name, "/versions"), "revisions", sent?.basedAt, listing.revision],
    queryFn: async () => (await read(functionApi.versions.$get(named(name)))).items.map((it) => it.revision),
    enabled: isReplaced,
  });
  const hasServed = isReplaced
    ? revisions?.includes(sent.revision)
    : listing.state === "serving" && listing.revision === sent?.revision;
  useEffect(() => {
    if (hasServed) setSent(undefined);
    else if (isReplaced && revisions) restore();
  }, [hasServed, isReplaced, revisions, setSent, restore]);
}
