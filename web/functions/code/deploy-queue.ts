// Deploys what is in the editor. One that is asked for during another waits for it, and is never dropped.
import { SignedOut } from "#web/api/bearer.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import { isConnected } from "#web/api/connection.ts";
import { UnknownOutcome } from "#web/api/lost-answer.ts";
import { queryClient, refreshUnlessAway } from "#web/api/queries.ts";
import { identity } from "#web/api/session.ts";
import type { EditRequest, FunctionView, SettingsRequest } from "#web/api/types.ts";
import { Store } from "#web/shell/store.ts";
import {
  type CodeDraft,
  combined,
  editOf,
  emptyDraft,
  identitiesOf,
  isEmpty,
  type Listing,
  missingFrom,
  reconciled,
} from "./draft.ts";
import { listingQuery, lostFile, type SetDraft } from "./use-code.ts";

export interface DeployOptions extends Pick<EditRequest, "settings" | "with_pending_settings"> {
  /** Deploys the changes even if the code has changed under them. */
  overwrites?: boolean;
}

/** With the draft as it was when the deploy was asked for. */
export interface DeployRequest extends DeployOptions {
  draft: CodeDraft | undefined;
}

/** The functions that this page is deploying, each with the request that waits. */
export const underWay = new Store<ReadonlyMap<string, { next?: DeployRequest }>>(new Map());

function note(name: string, state: { next?: DeployRequest } | undefined): void {
  const all = new Map(underWay.get());
  if (state) all.set(name, state);
  else all.delete(name);
  underWay.set(all);
}

/** It takes the place of any request that is waiting already, whose changes it has too. */
export function enqueue(name: string, next: DeployRequest): void {
  note(name, { next });
}

interface Setters {
  setDraft: SetDraft;
  setSent: SetDraft;
}

/** Resolves or rejects as the last request did. */
export async function deployInTurn(
  name: string,
  request: DeployRequest,
  setters: Setters,
): Promise<FunctionView> {
  const { setDraft } = setters;
  note(name, {});
  const whose = identity.get();
  const outcome = send(name, request, setters);
  const deployed = await outcome.catch(() => undefined);
  // Whoever has signed in meanwhile may have another function of this name.
  const isSameUser = (): boolean => identity.get() === whose;
  const listing = isSameUser() ? await refreshed(name) : undefined;
  const next = underWay.get().get(name)?.next;
  if (next && isSameUser() && !isRepeat(next, request)) {
    const draft = next.draft && { ...next.draft, revision: deployed?.revision ?? next.draft.revision };
    return deployInTurn(name, { ...next, draft }, setters);
  }
  if (listing) setDraft((draft) => draft && reconciled(draft, listing));
  else if (deployed) setDraft((draft) => (isRepeat({ draft }, request) ? undefined : draft));
  note(name, undefined);
  return outcome;
}

function isRepeat({ draft: next }: DeployRequest, { draft }: DeployRequest): boolean {
  return next?.files === draft?.files && next?.entrypoint === draft?.entrypoint;
}

async function refreshed(name: string): Promise<Listing | undefined> {
  await refreshUnlessAway();
  if (!isConnected.get()) return undefined;
  return queryClient.fetchQuery({ ...listingQuery(name), staleTime: Infinity }).catch(() => undefined);
}

async function send(
  name: string,
  request: DeployRequest,
  { setDraft, setSent }: Setters,
): Promise<FunctionView> {
  const update = (fields: Partial<CodeDraft>): void => setDraft((draft) => draft && { ...draft, ...fields });
  try {
    const listing = await listingFor(name, request);
    const { draft = emptyDraft(listing), overwrites, settings, with_pending_settings } = request;
    const changes = missingFrom(listing, draft);
    const { revision } = overwrites ? listing : draft;
    const json = { ...editRequestOf(listing, changes, settings), revision, with_pending_settings };

    if (overwrites) update({ revision, basedAt: listing.askedAt });
    update({ sent: isEmpty(changes) ? undefined : identitiesOf(changes) });
    const view = await read(functionApi.code.$patch({ ...named(name), json }));
    const basis = { revision: view.revision, basedAt: Date.now() };
    setSent((earlier) => {
      const all = combined(earlier, { ...basis, ...changes, origin: draft.origin ?? earlier?.origin });
      return view.status === "ready" || isEmpty(all) ? undefined : all;
    });
    update({ ...basis, sent: undefined, failure: undefined });
    return view;
  } catch (error) {
    update(afterFailure(error as Error));
    throw error;
  }
}

/** An edit leaves out what the listing has, so that must be of the code which the edit applies to. */
async function listingFor(name: string, { draft, overwrites }: DeployRequest): Promise<Listing> {
  const shown = await queryClient.ensureQueryData(listingQuery(name));
  return !draft || overwrites || draft.revision === shown.revision
    ? shown
    : queryClient.fetchQuery(listingQuery(name));
}

function editRequestOf(
  listing: Listing,
  changes: Pick<CodeDraft, "files" | "entrypoint">,
  settings?: SettingsRequest,
): EditRequest {
  const { files, lost } = editOf(listing, changes.files);
  if (lost[0]) throw lostFile(lost[0]);
  const { entrypoint } = changes;
  return {
    files,
    settings: entrypoint === undefined ? settings : { entrypoint: entrypoint || null, ...settings },
  };
}

function afterFailure(error: Error): Partial<CodeDraft> {
  const { message } = error;
  if (error instanceof UnknownOutcome) return { failure: { message, isCertain: false } };
  return error instanceof SignedOut
    ? { sent: undefined }
    : { sent: undefined, failure: { message, isCertain: true } };
}
