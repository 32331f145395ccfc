import { File as FileIcon, FilePen, FilePlus, FileX, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { useChange } from "#web/api/queries.ts";
import type { SourceFile } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { announce } from "#web/shell/toast.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { TextField, ZipField } from "#web/ui/form.tsx";
import type { Workspace } from "./use-workspace.ts";

interface Props {
  workspace: Workspace;
  onOpen(path: string): void;
}

export function FileList({
  workspace: { files, changes },
  open,
  faulty,
  onOpen,
}: Props & { open?: string; faulty?: string }): ReactNode {
  return (
    <ul className="files" aria-label={t("Files")}>
      {files.map(({ path }) => (
        <li key={path}>
          <button
            type="button"
            className={path === faulty ? "faulty" : undefined}
            title={path}
            aria-current={path === open}
            onClick={() => onOpen(path)}
          >
            <FileIcon />
            <span className="clipped">{path}</span>
            {changes.has(path) && <i className="dot" role="img" aria-label={t("changed")} />}
          </button>
        </li>
      ))}
    </ul>
  );
}

export function FileActions({
  name,
  file,
  workspace,
  onOpen,
}: Props & { name: string; file?: SourceFile }): ReactNode {
  const { path = "", text = null } = file ?? {};
  const write = (newPath: string, content: string | null): void => {
    workspace.change([newPath, content]);
    onOpen(newPath);
  };
  return (
    <div className="row tight">
      <Opener label={t("New file")} icon={FilePlus} isIconOnly>
        {(close) => (
          <PathDialog
            title={t("New file")}
            action={t("Add")}
            initial=""
            files={workspace.files}
            onSubmit={(added) => write(added, "")}
            onClose={close}
          />
        )}
      </Opener>
      <Opener label={t("Rename the file")} icon={FilePen} isIconOnly disabled={text === null}>
        {(close) => (
          <PathDialog
            title={t("Rename the file")}
            action={t("Rename")}
            initial={path}
            files={workspace.files}
            onSubmit={(renamed) => {
              workspace.change([path, null]);
              write(renamed, text);
            }}
            onClose={close}
          />
        )}
      </Opener>
      <Opener label={t("Remove the file")} icon={FileX} isIconOnly disabled={workspace.files.length < 2}>
        {(close) => (
          <Dialog
            title={t("Remove {path}?", { path })}
            action={t("Remove")}
            tone="danger"
            onSubmit={() => {
              workspace.change([path, null]);
              close();
            }}
            onClose={close}
          >
            <p>{t("It leaves the function with the next deploy.")}</p>
          </Dialog>
        )}
      </Opener>
      <Opener label={t("Upload a zip")} icon={Upload} isIconOnly>
        {(close) => <UploadDialog name={name} onUploaded={workspace.discard} onClose={close} />}
      </Opener>
    </div>
  );
}

interface PathProps {
  title: string;
  action: string;
  initial: string;
  files: SourceFile[];
  onSubmit(path: string): void;
  onClose(): void;
}

function PathDialog({ initial, files, onSubmit, ...dialog }: PathProps): ReactNode {
  const [typed, setTyped] = useState(initial);
  const path = typed.trim();
  const isNew = path !== "" && path !== initial;
  const complaint = isNew ? complaintAbout(path, files) : undefined;
  return (
    <Dialog
      {...dialog}
      isAllowed={isNew && !complaint}
      onSubmit={() => {
        onSubmit(path);
        dialog.onClose();
      }}
    >
      <TextField
        label={t("File path")}
        hint={complaint ?? t("Such as lib/util.js, src/app.ts or requirements.txt.")}
        aria-invalid={Boolean(complaint)}
        value={typed}
        onChange={setTyped}
      />
    </Dialog>
  );
}

function complaintAbout(path: string, files: SourceFile[]): string | undefined {
  if (path.includes("\\") || path.split("/").some((part) => ["", ".", ".."].includes(part)))
    return t("Give a path inside the function, with / between folders.");
  const clashes = files.some(
    (file) => `${file.path}/`.startsWith(`${path}/`) || path.startsWith(`${file.path}/`),
  );
  return clashes ? t("A file or folder has that name already.") : undefined;
}

function UploadDialog({
  name,
  onUploaded,
  onClose,
}: {
  name: string;
  onUploaded(): void;
  onClose(): void;
}): ReactNode {
  const [archive, setArchive] = useState<File>();
  const upload = useChange(name, (file: File) => {
    const body = new FormData();
    body.set("archive", file);
    return read(functionApi.code.$put(named(name), { init: { body } }));
  });
  const submit = (file: File): void =>
    upload.mutate(file, {
      onSuccess({ status }) {
        if (status === "ready") announce(t("Deployed"));
        onUploaded();
        onClose();
      },
    });
  return (
    <Dialog
      title={t("Upload a zip")}
      action={t("Upload and deploy")}
      progress={upload}
      onSubmit={() => archive && submit(archive)}
      onClose={onClose}
    >
      <p>{t("It replaces all the code, and any changes in the editor.")}</p>
      <ZipField onChange={setArchive} />
    </Dialog>
  );
}
