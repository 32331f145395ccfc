import { Rocket } from "lucide-react";
import { type ReactNode, useEffect, useMemo } from "react";
import { isNotFound } from "#web/api/client.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { useSaveKey } from "#web/editor/save-key.ts";
import { Workspace } from "#web/editor/workspace.tsx";
import { useFunctionState } from "#web/functions/state.ts";
import { TestPanel } from "#web/functions/test-panel/test-panel.tsx";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { BriefConflict, Conflict } from "./conflict.tsx";
import {
  type CodeDraft,
  emptyDraft,
  filesOf,
  isBehind,
  isEmpty,
  isOutdated,
  type Listing,
  missingFrom,
  reconciled,
  withChanges,
} from "./draft.ts";
import { DiscardDraft, DraftFailure } from "./draft-notices.tsx";
import { LeftDraft } from "./left-draft.tsx";
import { useFollowSentCode } from "./sent-code.ts";
import { StatusBar } from "./status-bar.tsx";
import { UploadZip } from "./upload-zip.tsx";
import { readListed, useCodeDraft, useListing } from "./use-code.ts";
import { useBuildAnnouncement, useDeploy, useIsDeploying } from "./use-deploy.ts";

interface Props {
  fn: FunctionDetail;
  isShown: boolean;
}

export function CodeTab({ fn, isShown }: Props): ReactNode {
  const query = useListing(fn.name);
  const [draft] = useCodeDraft(fn.name);
  const isDeploying = useIsDeploying(fn.name);
  useBuildAnnouncement(fn);
  const { data: listing, error, refetch } = query;
  const behind = draft && listing && isBehind(listing, draft) ? draft.basedAt : undefined;
  useEffect(() => {
    if (behind) void refetch({ cancelRefetch: true });
  }, [behind, refetch]);

  if (isNotFound(error)) return isShown && <LeftDraft name={fn.name} />;
  return (
    <>
      {!isShown && <DraftFailure name={fn.name} isBrief />}
      {!isShown && draft && listing && !isDeploying && isOutdated(draft, listing) && (
        <BriefConflict name={fn.name} />
      )}
      <div className="split" hidden={!isShown}>
        <div className="stack">
          <Loaded query={query}>{(listing) => <Code fn={fn} isShown={isShown} listing={listing} />}</Loaded>
        </div>
        <TestPanel fn={fn} />
      </div>
    </>
  );
}

function Code({ fn, isShown, listing }: Props & { listing: Listing }): ReactNode {
  const { name, failed_deploy } = fn;
  const deployer = useDeploy(name);
  const { draft, edit } = useReconciledDraft(fn, listing, deployer.isDeploying);
  useFollowSentCode(name, listing, deployer.isDeploying);
  const files = useMemo(() => filesOf(listing, draft), [listing, draft]);
  const changes = missingFrom(listing, draft ?? emptyDraft(listing));
  const hasConflict = draft !== undefined && !deployer.isDeploying && isOutdated(draft, listing);
  const { can, whyNot } = useFunctionState();
  const hasWork = !isEmpty(changes) || failed_deploy !== null;
  const canDeploy = deployer.isDeploying || (can.deploy && hasWork && !hasConflict);
  useSaveKey(() => canDeploy && deployer.deploy(), isShown);

  const handler = {
    file: listing.file,
    entrypoint: changes.entrypoint ?? listing.entrypoint ?? "",
    onChange: (entrypoint: string) => edit((present) => ({ ...present, entrypoint })),
  };
  return (
    <>
      {hasConflict && (
        <Conflict name={name} draft={draft} onOverwrite={() => deployer.deploy({ overwrites: true })} />
      )}
      {isShown && <DraftFailure name={name} serving={fn.serving} error={deployer.error} />}
      <section className="card pane" aria-label={t("Editor")}>
        <Workspace
          files={files}
          first={listing.file}
          changed={new Set(changes.files.keys())}
          handler={hasEntrypoint(fn) ? handler : undefined}
          error={draft?.failure?.message ?? fn.buildError}
          readOnly={!can.edit}
          maxBytes={listing.max_edit_bytes}
          read={(file) => readListed(name, listing, file)}
          onChange={(made) => edit((present) => withChanges(present, made))}
          moreTools={<UploadZip fn={fn} disabled={deployer.isDeploying || !can.deploy} />}
          toolbar={
            <div className="row">
              {draft && !deployer.isDeploying && <DiscardDraft name={name} />}
              <Button
                tone="primary"
                icon={Rocket}
                disabled={!canDeploy}
                title={whyNot.deploy}
                busy={deployer.isDeploying}
                aria-keyshortcuts="Control+S Meta+S"
                onClick={() => deployer.deploy()}
              >
                {t("Deploy")}
              </Button>
            </div>
          }
        />
        <StatusBar fn={fn} listing={listing} deployer={deployer} changes={changes} />
      </section>
    </>
  );
}

function hasEntrypoint({ kind, start_command }: FunctionDetail): boolean {
  return kind === "simple" && !start_command;
}

interface ReconciledDraft {
  draft: CodeDraft | undefined;
  edit(change: (present: CodeDraft) => CodeDraft): void;
}

/** During a deploy the stored draft keeps every change, since a queued one may still need it. */
function useReconciledDraft(fn: FunctionDetail, listing: Listing, isDeploying: boolean): ReconciledDraft {
  const origin = { language: fn.language, private: fn.private };
  const [stored, setDraft] = useCodeDraft(fn.name);
  const draft = useMemo(() => stored && reconciled(stored, listing), [stored, listing]);
  // A change from another tab is not written back. This tab may be behind, and would undo what was typed since.
  useEffect(() => {
    if (!isDeploying) setDraft((present) => present && reconciled(present, listing));
  }, [isDeploying, listing, setDraft]);
  return {
    draft,
    edit: (change) =>
      setDraft((present) => {
        const changed = change(present ?? emptyDraft(listing, origin));
        return isDeploying ? changed : reconciled(changed, listing);
      }),
  };
}
