import { type UseQueryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Dispatch, SetStateAction } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import type { EditorFile } from "#web/editor/files.ts";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import type { CodeDraft, Listing } from "./draft.ts";

const POLL_WHILE_TRYING_MS = 1000;

export type SetDraft = Dispatch<SetStateAction<CodeDraft | undefined>>;

export function draftKey(name: string): string {
  return `/functions/${name}/code files`;
}

export function useCodeDraft(name: string): [CodeDraft | undefined, SetDraft] {
  return useDraft<CodeDraft>(draftKey(name));
}

export function listingQuery(name: string): UseQueryOptions<Listing> {
  return {
    queryKey: [pathOf(name), "files"],
    async queryFn() {
      const askedAt = Date.now();
      return {
        ...(await read(functionApi.files.$get({ ...named(name), query: { texts: "false" } }))),
        askedAt,
      };
    },
    refetchInterval: ({ state }) => state.data?.state === "trying" && POLL_WHILE_TRYING_MS,
  };
}

export function useListing(name: string): UseQueryResult<Listing> {
  return useQuery(listingQuery(name));
}

/** The file may have been moved in the editor, so it is found by its digest. */
export async function readListed(name: string, listing: Listing, file: EditorFile): Promise<Uint8Array> {
  const { path, sha256 } = listing.files.find(({ sha256 }) => sha256 === file.sha256) ?? {};
  if (path === undefined) throw lostFile(file.path);
  const response = await functionApi.file.$get({ ...named(name), query: { path, sha256 } });
  return new Uint8Array(await response.arrayBuffer());
}

export function lostFile(path: string): Error {
  return new Error(
    t("{path} was renamed from a file that has since been changed or removed. Remove it, or add it again.", {
      path,
    }),
  );
}
