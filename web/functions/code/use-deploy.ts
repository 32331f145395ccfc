// Deploys what is in the editor. One that is asked for during another waits for it, and is never dropped.
import { useEffect, useEffectEvent, useRef } from "react";
import { useAction } from "#web/api/action.ts";
import { SignedOut } from "#web/api/bearer.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import { isConnected } from "#web/api/connection.ts";
import { UnknownOutcome } from "#web/api/lost-answer.ts";
import { queryClient, refreshAll } from "#web/api/queries.ts";
import type { EditRequest, FunctionDetail, FunctionView, SettingsRequest } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useTenantDrafts } from "#web/shell/drafts.ts";
import { Store, useStore } from "#web/shell/store.ts";
import { announce } from "#web/shell/toast.tsx";
import {
  type CodeDraft,
  editOf,
  emptyDraft,
  identitiesOf,
  isEmpty,
  type Listing,
  missingFrom,
  reconciled,
} from "./draft.ts";
import { draftKey, listingQuery, lostFile, type SetDraft, useCodeDraft } from "./use-code.ts";

interface DeployOptions extends Pick<EditRequest, "settings" | "with_pending_settings"> {
  /** Deploys the changes even if the code has changed under them. */
  overwrites?: boolean;
}

/** With the draft as it was when the deploy was asked for. */
interface Request extends DeployOptions {
  draft: CodeDraft | undefined;
}

/** The functions that this page is deploying, each with the request that waits. */
const underWay = new Store<ReadonlyMap<string, { next?: Request }>>(new Map());

function note(name: string, state: { next?: Request } | undefined): void {
  const all = new Map(underWay.get());
  if (state) all.set(name, state);
  else all.delete(name);
  underWay.set(all);
}

export interface Deployer {
  deploy(options?: DeployOptions): void;
  isDeploying: boolean;
  isQueued: boolean;
  /** A failure that no draft holds. */
  error: Error | null;
}

export function useIsDeploying(name: string): boolean {
  return useStore(underWay).has(name);
}

export function useDeploy(name: string): Deployer {
  const [draft, setDraft] = useCodeDraft(name);
  const deployedText = useDeployedText(name);
  const state = useStore(underWay).get(name);
  const isHeld = useRef(false);
  const action = useAction((request: Request) => deployInTurn(name, request, setDraft), {
    // It reads the page's data again itself, so that no request can come between that and its end.
    changesNothing: true,
    announce: ({ status }) => (status === "ready" ? deployedText() : undefined),
  });
  return {
    deploy(options) {
      if (underWay.get().has(name)) note(name, { next: { ...options, draft } });
      else action.run({ ...options, draft });
      isHeld.current = draft !== undefined;
    },
    isDeploying: state !== undefined,
    isQueued: state?.next !== undefined,
    error: state || isHeld.current ? null : action.error,
  };
}

/** What to announce of a deploy that has ended well, by what is in the editor at that time. */
function useDeployedText(name: string): () => string {
  const drafts = useTenantDrafts();
  return () =>
    drafts.all.get().has(draftKey(name)) ? t("Deployed, without your later changes") : t("Deployed");
}

/** Where some code has failed: the way to try what is in the editor again, together with these settings. */
export function useRetry(
  fn: FunctionDetail,
): ((settings: SettingsRequest) => Promise<FunctionView>) | undefined {
  const [draft, setDraft] = useCodeDraft(fn.name);
  if (!fn.failed_deploy && !draft?.failure?.isCertain) return undefined;
  return async (settings) => {
    if (underWay.get().has(fn.name)) throw new Error(t("A deploy is under way. Try again once it ends."));
    return deployInTurn(fn.name, { settings, draft }, setDraft);
  };
}

/** Resolves or rejects as the last request did. */
async function deployInTurn(name: string, request: Request, setDraft: SetDraft): Promise<FunctionView> {
  note(name, {});
  const outcome = send(name, request, setDraft);
  const deployed = await outcome.catch(() => undefined);
  const listing = await refreshed(name);
  const next = underWay.get().get(name)?.next;
  if (next && !isRepeat(next, request)) {
    const draft = next.draft && { ...next.draft, revision: deployed?.revision ?? next.draft.revision };
    return deployInTurn(name, { ...next, draft }, setDraft);
  }
  if (listing) setDraft((draft) => draft && reconciled(draft, listing));
  else if (deployed) setDraft((draft) => (isRepeat({ draft }, request) ? undefined : draft));
  note(name, undefined);
  return outcome;
}

function isRepeat({ draft: next }: Request, { draft }: Request): boolean {
  return next?.files === draft?.files && next?.entrypoint === draft?.entrypoint;
}

async function refreshed(name: string): Promise<Listing | undefined> {
  if (!isConnected.get()) return undefined;
  await refreshAll();
  return queryClient.fetchQuery({ ...listingQuery(name), staleTime: Infinity }).catch(() => undefined);
}

async function send(name: string, request: Request, setDraft: SetDraft): Promise<FunctionView> {
  const update = (fields: Partial<CodeDraft>): void => setDraft((draft) => draft && { ...draft, ...fields });
  try {
    const listing = await queryClient.ensureQueryData(listingQuery(name));
    const { draft = emptyDraft(listing, null), overwrites, settings, with_pending_settings } = request;
    const changes = missingFrom(listing, draft);
    const { revision } = overwrites ? listing : draft;
    const json = { ...editRequestOf(listing, changes, settings), revision, with_pending_settings };

    update({ revision, sent: isEmpty(changes) ? undefined : identitiesOf(changes) });
    const view = await read(functionApi.code.$patch({ ...named(name), json }));
    update({ revision: view.revision, basedAt: Date.now(), sent: undefined, failure: undefined });
    return view;
  } catch (error) {
    update(afterFailure(error as Error));
    throw error;
  }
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

/** Announces a build that ends well while the page is open, unless other code has taken its place. */
export function useBuildAnnouncement({
  name,
  status,
  revision,
  version,
  latest_version,
}: FunctionView): void {
  const building = useRef<string | null>(undefined);
  const deployedText = useDeployedText(name);
  const tell = useEffectEvent(() => underWay.get().has(name) || announce(deployedText()));
  useEffect(() => {
    if (status === "ready" && building.current === revision && version === latest_version) tell();
    building.current = status === "building" ? revision : undefined;
  }, [status, revision, version, latest_version]);
}
