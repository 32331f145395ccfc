import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { Checkbox, FileField, TextField } from "#web/ui/form.tsx";
import {
  type Change,
  type EditorFile,
  fileWith,
  folderOf,
  isAt,
  movedEntrypoint,
  movedPath,
  moves,
  removals,
} from "./files.ts";

/** The handler's file, and the setting that names it. */
export interface Handler {
  file: string;
  entrypoint: string;
  onChange(entrypoint: string): void;
}

export interface FileDialogProps {
  files: EditorFile[];
  /** A file or a folder. */
  selected: string;
  handler?: Handler;
  maxBytes: number;
  /** Set where only plain texts can be kept. */
  isTextOnly?: boolean;
  /** With the path to select afterwards. */
  onChange(changes: Change[], select?: string): void;
  onClose(): void;
}

export function NewFileDialog({ files, selected, onChange, onClose }: FileDialogProps): ReactNode {
  const start = prefixFor(files, selected);
  const [typed, setTyped] = useState(start);
  const path = typed.trim();
  const complaint = path === start ? undefined : complaintAbout(path, files);
  return (
    <Dialog
      title={t("New file")}
      action={t("Add")}
      isAllowed={path !== start && !complaint}
      onSubmit={() => onChange([[path, fileWith(path, "")]], path)}
      onClose={onClose}
    >
      <PathField value={typed} complaint={complaint} onChange={setTyped} />
    </Dialog>
  );
}

export function AddFileDialog(props: FileDialogProps): ReactNode {
  const { files, selected, maxBytes, isTextOnly, onChange, onClose } = props;
  const [chosen, choose] = useState<File>();
  const [typed, setTyped] = useState<string>();
  const path = (typed ?? (chosen ? prefixFor(files, selected) + chosen.name : "")).trim();
  const replaced = files.find((file) => file.path === path);
  const complaint = path && !replaced ? complaintAbout(path, files) : undefined;
  const add = useAction(
    async (source: File) => {
      if (source.size > maxBytes)
        throw new Error(
          t("A file of more than {size} can be deployed only in a zip.", { size: formatSize(maxBytes) }),
        );
      const file = fileWith(path, new Uint8Array(await source.arrayBuffer()), replaced?.executable);
      if (file.binary && isTextOnly)
        throw new Error(t("A binary file can be added once the function exists."));
      onChange([[path, file]], path);
    },
    { changesNothing: true },
  );
  return (
    <Dialog
      title={t("Add a file from this computer")}
      action={replaced ? t("Replace") : t("Add")}
      isAllowed={chosen !== undefined && path !== "" && !complaint}
      progress={add}
      onSubmit={() => chosen && add.run(chosen)}
      onClose={onClose}
    >
      <FileField label={t("File")} onChange={choose} />
      <PathField value={typed ?? path} complaint={complaint} onChange={setTyped} />
      {replaced && <p>{t("It takes the place of the file that has this path now.")}</p>}
    </Dialog>
  );
}

export function RenameDialog(props: FileDialogProps): ReactNode {
  const { files, selected, handler, isTextOnly, onChange, onClose } = props;
  const file = files.find(({ path }) => path === selected);
  const [typed, setTyped] = useState(selected);
  const [executable, setExecutable] = useState(file?.executable ?? false);
  const [typedEntrypoint, setEntrypoint] = useState<string>();
  const path = typed.trim();
  const complaint = complaintAbout(
    path,
    files.filter((other) => !isAt(other.path, selected)),
  );
  const suggested = handler && entrypointAfter(handler, selected, path);
  const entrypoint = suggested === undefined ? undefined : (typedEntrypoint ?? suggested);
  const submit = (): void => {
    if (entrypoint !== undefined) handler?.onChange(entrypoint.trim());
    onChange(moves(file ? [{ ...file, executable }] : files, selected, path), path);
  };
  return (
    <Dialog
      title={file ? t("Rename the file") : t("Rename the folder")}
      action={t("Rename")}
      isAllowed={!complaint && (path !== selected || executable !== (file?.executable ?? false))}
      onSubmit={submit}
      onClose={onClose}
    >
      <PathField value={typed} complaint={complaint} isFolder={!file} onChange={setTyped} />
      {file && !isTextOnly && (
        <Checkbox label={t("Executable")} checked={executable} onChange={setExecutable} />
      )}
      {entrypoint !== undefined && <EntrypointField value={entrypoint} onChange={setEntrypoint} />}
    </Dialog>
  );
}

/** Nothing, if the move does not concern the handler. */
function entrypointAfter({ file, entrypoint }: Handler, from: string, to: string): string | undefined {
  if (from === to) return undefined;
  if (isAt(file, from)) return movedEntrypoint(entrypoint, file, movedPath(file, from, to));
  // The handler's file may have been moved before, and not deployed yet.
  const moved = entrypoint && movedEntrypoint(entrypoint, from, to);
  return moved === entrypoint ? undefined : moved;
}

export function RemoveDialog({ files, selected, onChange, onClose }: FileDialogProps): ReactNode {
  const changes = removals(files, selected);
  const isAll = changes.length === files.length;
  return (
    <Dialog
      title={t("Remove {path}?", { path: selected })}
      action={t("Remove")}
      tone="danger"
      isAllowed={!isAll}
      onSubmit={() => onChange(changes)}
      onClose={onClose}
    >
      {!files.some(({ path }) => path === selected) && (
        <p>{t("Files in it: {count}", { count: changes.length })}</p>
      )}
      <p>
        {isAll ? t("A function needs at least one file.") : t("It leaves the function with the next deploy.")}
      </p>
    </Dialog>
  );
}

export function EntrypointDialog({ handler, onClose }: FileDialogProps): ReactNode {
  const [typed, setTyped] = useState(handler?.entrypoint ?? "");
  const submit = (): void => {
    handler?.onChange(typed.trim());
    onClose();
  };
  return (
    <Dialog title={t("Change the entrypoint")} action={t("Change")} onSubmit={submit} onClose={onClose}>
      <EntrypointField value={typed} onChange={setTyped} />
    </Dialog>
  );
}

interface TextProps {
  value: string;
  onChange(value: string): void;
}

function EntrypointField(props: TextProps): ReactNode {
  return (
    <TextField
      label={t("Entrypoint")}
      className="mono"
      hint={t("It changes with the next deploy, together with the files. Leave empty to have it detected.")}
      {...props}
    />
  );
}

function PathField({
  complaint,
  isFolder,
  ...props
}: TextProps & { complaint?: string; isFolder?: boolean }): ReactNode {
  return (
    <TextField
      label={isFolder ? t("Folder path") : t("File path")}
      className="mono"
      hint={complaint ?? (isFolder ? undefined : t("Such as lib/util.js, src/app.ts or requirements.txt."))}
      aria-invalid={Boolean(complaint)}
      {...props}
    />
  );
}

/** A new file starts out in the selected folder, or beside the selected file, unless that is vendored. */
function prefixFor(files: EditorFile[], selected: string): string {
  const inside = files.find(({ path }) => isAt(path, selected));
  const folder = inside?.path === selected ? folderOf(selected) : selected;
  return folder && !inside?.vendored ? `${folder}/` : "";
}

function complaintAbout(path: string, files: EditorFile[]): string | undefined {
  if (path.includes("\\") || path.split("/").some((part) => ["", ".", ".."].includes(part)))
    return t("Give a path inside the function, with / between folders.");
  const clashes = files.some((file) => isAt(file.path, path) || isAt(path, file.path));
  return clashes ? t("A file or folder has that name already.") : undefined;
}
