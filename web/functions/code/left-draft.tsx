import { Rocket } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useAction } from "#web/api/action.ts";
import { api, read } from "#web/api/client.ts";
import type { EditorFile } from "#web/editor/files.ts";
import { useSaveKey } from "#web/editor/save-key.ts";
import { Workspace } from "#web/editor/workspace.tsx";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { type CodeDraft, withChanges } from "./draft.ts";
import { DiscardDraft } from "./draft-notices.tsx";
import { useRestoreSentCode } from "./sent-code.ts";
import { type SetDraft, useCodeDraft } from "./use-code.ts";

/** The changes that were never deployed to a function that is gone, if there are any. */
export function LeftDraft({ name }: { name: string }): ReactNode {
  const [draft, setDraft] = useCodeDraft(name);
  const restore = useRestoreSentCode(name);
  useEffect(restore, [restore]);
  return draft && <LeftFiles name={name} draft={draft} setDraft={setDraft} />;
}

function LeftFiles({
  name,
  draft,
  setDraft,
}: {
  name: string;
  draft: CodeDraft;
  setDraft: SetDraft;
}): ReactNode {
  const files = [...draft.files.values()].filter(hasContent);
  const create = useAction(async () => {
    const texts = files.flatMap(({ path, content }) =>
      typeof content === "string" ? [[path, content]] : [],
    );
    const { origin, entrypoint } = draft;
    const body = JSON.stringify({ name, ...origin, entrypoint, files: Object.fromEntries(texts) });
    const view = await read(api.functions.$post({}, { init: { body } }));
    // What a new function cannot be sent with, such as a binary file, stays as a change to it.
    setDraft((present) => {
      const kept = [...(present?.files ?? [])].filter(([, file]) => hasContent(file));
      return { origin, revision: view.revision, basedAt: Date.now(), files: new Map(kept) };
    });
    return view;
  });
  useSaveKey(() => create.run());
  return (
    <>
      <Notice tone="info" title={t("Your changes to its code are kept")}>
        <p>
          {t(
            "These are the files that you had changed. Download them, or make a new function of them. It keeps the language and the access, and no other setting.",
          )}
        </p>
      </Notice>
      <Failure title={t("The function was not created")} error={create.error} />
      <section className="card pane" aria-label={t("Editor")}>
        <Workspace
          files={files}
          error={create.error?.message}
          onChange={(changes) => setDraft((present) => present && withChanges(present, changes))}
          toolbar={
            <div className="row wrap">
              <DiscardDraft name={name} />
              <Button
                tone="primary"
                icon={Rocket}
                disabled={files.length === 0}
                busy={create.isPending}
                onClick={() => create.run()}
              >
                {t("Create it again")}
              </Button>
            </div>
          }
        />
      </section>
    </>
  );
}

function hasContent(file: EditorFile | null): file is EditorFile {
  return file?.content !== undefined;
}
