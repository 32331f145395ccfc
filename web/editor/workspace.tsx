import { Crosshair, FilePlus, Pencil, Trash2, Upload } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "#web/ui/button.tsx";
import { type Fault, faultIn } from "./fault.ts";
import {
  AddFileDialog,
  EntrypointDialog,
  type FileDialogProps,
  NewFileDialog,
  RemoveDialog,
  RenameDialog,
} from "./file-dialogs.tsx";
import { FileTree } from "./file-tree.tsx";
import { type Change, type EditorFile, fileWith, isAt, movedPath } from "./files.ts";
import { OpenFile, type ReadFile } from "./open-file.tsx";

const dialogs = {
  new: NewFileDialog,
  add: AddFileDialog,
  rename: RenameDialog,
  remove: RemoveDialog,
  entrypoint: EntrypointDialog,
};

interface Props extends Pick<FileDialogProps, "files" | "handler" | "isTextOnly"> {
  /** The file that is open at first. */
  first?: string;
  changed?: ReadonlySet<string>;
  /** The line that this names is marked. */
  error?: string | null;
  readOnly?: boolean;
  /** The largest file that can be edited or added. */
  maxBytes?: number;
  /** For files whose content is not at hand. */
  read?: ReadFile;
  /** Stands after the buttons for files. */
  moreTools?: ReactNode;
  /** Stands at the other end of the toolbar. */
  toolbar?: ReactNode;
  onChange(changes: Change[]): void;
}

/** A tree of files beside the editor, under a toolbar. Its dialogs are forms, so it cannot be inside one. */
export function Workspace(props: Props): ReactNode {
  const { files, first, changed, readOnly, maxBytes = Number.POSITIVE_INFINITY, handler, onChange } = props;
  const [opened, open] = useState<string>();
  const [folder, setFolder] = useState<string>();
  const [dialog, setDialog] = useState<keyof typeof dialogs>();
  const [focusCount, setFocusCount] = useState(0);
  const find = (wanted: string | undefined): EditorFile | undefined =>
    files.find(({ path }) => path === wanted);
  const file = find(opened) ?? find(first) ?? files.find(({ vendored }) => !vendored) ?? files[0];
  const isFolder = folder !== undefined && files.some(({ path }) => isAt(path, folder));
  const selected = isFolder ? folder : file?.path;
  const fault = useFault(props.error, files);
  useEffect(() => fault && open(fault.path), [fault]);

  function select(path: string, isFolder: boolean): void {
    setFolder(isFolder ? path : undefined);
    if (!isFolder) open(path);
  }

  function finishDialog(changes: Change[], path: string | undefined): void {
    onChange(changes);
    setDialog(undefined);
    if (dialog === "new") setFocusCount(focusCount + 1);
    if (path === undefined) return;
    const isMovedFolder = isFolder && dialog === "rename";
    select(path, isMovedFolder);
    if (isMovedFolder && file) open(movedPath(file.path, folder, path));
  }

  const FileDialog = dialog && dialogs[dialog];
  return (
    <>
      {!readOnly && (
        <div className="toolbar">
          <div className="row tight">
            <FileButtons isFolder={isFolder} hasFiles={file !== undefined} onOpen={setDialog} />
            {handler && (
              <IconButton
                icon={Crosshair}
                label={t("Change the entrypoint")}
                onClick={() => setDialog("entrypoint")}
              />
            )}
            {props.moreTools}
          </div>
          {props.toolbar}
        </div>
      )}
      <div className="workspace">
        <FileTree
          files={files}
          selected={selected}
          changed={changed}
          faulty={fault?.path}
          onSelect={select}
          onCommand={readOnly ? undefined : setDialog}
        />
        {file ? (
          <OpenFile
            file={file}
            maxBytes={maxBytes}
            read={props.read}
            readOnly={readOnly}
            fault={fault}
            focusCount={focusCount}
            onChange={(text) => {
              const { path, executable, vendored } = file;
              select(path, false);
              onChange([[path, { ...fileWith(path, text, executable), vendored }]]);
            }}
          />
        ) : (
          <p className="empty">{t("There are no files.")}</p>
        )}
      </div>
      {FileDialog && (
        <FileDialog
          files={files}
          selected={selected ?? ""}
          handler={handler}
          maxBytes={maxBytes}
          isTextOnly={props.isTextOnly}
          onChange={finishDialog}
          onClose={() => setDialog(undefined)}
        />
      )}
    </>
  );
}

interface ButtonsProps {
  isFolder: boolean;
  hasFiles: boolean;
  onOpen(dialog: keyof typeof dialogs): void;
}

function FileButtons({ isFolder, hasFiles, onOpen }: ButtonsProps): ReactNode {
  return (
    <>
      <IconButton icon={FilePlus} label={t("New file")} onClick={() => onOpen("new")} />
      <IconButton icon={Upload} label={t("Add a file from this computer")} onClick={() => onOpen("add")} />
      <IconButton
        icon={Pencil}
        label={isFolder ? t("Rename the folder") : t("Rename the file")}
        disabled={!hasFiles}
        onClick={() => onOpen("rename")}
      />
      <IconButton
        icon={Trash2}
        label={isFolder ? t("Remove the folder") : t("Remove the file")}
        disabled={!hasFiles}
        onClick={() => onOpen("remove")}
      />
    </>
  );
}

/** The same object for as long as the error stands, so that its mark moves with the text and is not set anew. */
function useFault(error: string | null | undefined, files: EditorFile[]): Fault | undefined {
  const paths = error ? files.map(({ path }) => path) : [];
  const { path, line = 1, message = "" } = faultIn(error ?? "", paths) ?? {};
  return useMemo(() => (path ? { path, line, message } : undefined), [path, line, message]);
}
