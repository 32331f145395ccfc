import { Rocket } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useState } from "react";
import { useSources } from "#web/api/queries.ts";
import type { FunctionDetail, SourceFile, Sources } from "#web/api/types.ts";
import { type Fault, faultIn } from "#web/editor/fault.ts";
import { LazyEditor } from "#web/editor/lazy-editor.tsx";
import { TestPanel } from "#web/functions/test-panel/test-panel.tsx";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { FileActions, FileList } from "./files.tsx";
import { useWorkspace, type Workspace } from "./use-workspace.ts";

interface Props {
  fn: FunctionDetail;
  isShown: boolean;
}

export function CodeTab({ fn, isShown }: Props): ReactNode {
  return (
    <div className="split" hidden={!isShown}>
      <div className="stack">
        <Loaded query={useSources(fn.name)}>
          {(sources) => <Code fn={fn} isShown={isShown} sources={sources} />}
        </Loaded>
      </div>
      <TestPanel fn={fn} />
    </div>
  );
}

function Code({ fn, isShown, sources }: Props & { sources: Sources }): ReactNode {
  const workspace = useWorkspace(fn, sources);
  const { files, changes, error } = workspace;
  const [chosen, choose] = useState<string>();
  const file =
    files.find(({ path }) => path === chosen) ?? files.find(({ path }) => path === sources.file) ?? files[0];
  const fault = useFault(error?.message ?? fn.buildError, files);
  useEffect(() => fault && choose(fault.path), [fault]);
  useSaveKey(isShown, () => workspace.deploy());

  return (
    <>
      {workspace.isOutdated && <Conflict workspace={workspace} />}
      {error && (
        <Notice tone="danger" title={t("The changes were not deployed")}>
          {fn.serving && <p>{t("The previous version is still serving.")}</p>}
          <Output label={t("Deploy error")} text={error.message} />
        </Notice>
      )}
      <section className="card pane" aria-label={t("Editor")}>
        {!fn.read_only && (
          <div className="toolbar">
            <FileActions name={fn.name} file={file} workspace={workspace} onOpen={choose} />
            <DeployButtons workspace={workspace} />
          </div>
        )}
        <div className="workspace">
          <FileList workspace={workspace} open={file?.path} faulty={fault?.path} onOpen={choose} />
          {typeof file?.text === "string" ? (
            <LazyEditor
              path={file.path}
              text={file.text}
              readOnly={fn.read_only}
              fault={fault}
              onChange={(text) => workspace.change([file.path, text])}
            />
          ) : (
            <p className="editor empty">
              {file
                ? t("This file ({size}) is binary, or too large to edit here. A deploy keeps it as it is.", {
                    size: formatSize(file.size),
                  })
                : t("There are no files.")}
            </p>
          )}
        </div>
        <div className="status-bar">
          <span className={changes.size > 0 ? "unsaved" : undefined}>
            {changes.size > 0 ? t("Changes are not deployed") : t("No changes")}
          </span>
          <span className="keys">{t("Ctrl+S deploys. Esc, then Tab, leaves the editor.")}</span>
        </div>
      </section>
    </>
  );
}

function DeployButtons({ workspace }: { workspace: Workspace }): ReactNode {
  const { changes } = workspace;
  return (
    <div className="row">
      {changes.size > 0 && (
        <Button
          onClick={() => confirm(t("Discard the changes that are not deployed?")) && workspace.discard()}
        >
          {t("Discard")}
        </Button>
      )}
      <Button
        tone="primary"
        icon={Rocket}
        disabled={changes.size === 0 || workspace.isOutdated}
        busy={workspace.isDeploying}
        aria-keyshortcuts="Control+S Meta+S"
        onClick={() => workspace.deploy()}
      >
        {t("Deploy")}
      </Button>
    </div>
  );
}

function Conflict({ workspace }: { workspace: Workspace }): ReactNode {
  return (
    <Notice tone="warning" title={t("Someone else has changed this function")}>
      <p>
        {t(
          "Your changes began from older code. Deploying them replaces the files that you changed, and keeps the rest of theirs.",
        )}
      </p>
      <div className="row wrap">
        <Button onClick={workspace.discard}>{t("Discard mine and load theirs")}</Button>
        <Button onClick={() => workspace.deploy({ overwrite: true })}>{t("Deploy mine anyway")}</Button>
      </div>
    </Notice>
  );
}

/** The same object for as long as the error stands, so that its mark moves with the text and is not set anew. */
function useFault(error: string | null, files: SourceFile[]): Fault | undefined {
  const {
    path,
    line = 1,
    message = "",
  } = faultIn(
    error ?? "",
    files.map(({ path }) => path),
  ) ?? {};
  return useMemo(() => (path ? { path, line, message } : undefined), [path, line, message]);
}

function useSaveKey(isActive: boolean, onSave: () => void): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    // In a Russian layout that key is not "s".
    const isS = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "s" : event.code === "KeyS";
    if (!isActive || !isS || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) onSave();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
