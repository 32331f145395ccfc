import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { useChange } from "#web/api/queries.ts";
import type { FunctionDetail, SettingsRequest } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { announce } from "#web/shell/toast.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";

export interface EditorProps {
  fn: FunctionDetail;
  /** The label of the button that opened it. */
  title: string;
  onClose(): void;
}

/** A button that opens a dialog, for a function whose settings are the console's to change. */
export function Edit({
  fn,
  label,
  dialog: Editor,
}: {
  fn: FunctionDetail;
  label: string;
  dialog(props: EditorProps): ReactNode;
}): ReactNode {
  if (fn.read_only || fn.kind === "plain") return null;
  return (
    <Opener label={label} icon={Pencil} disabled={fn.status === "building"}>
      {(close) => <Editor fn={fn} title={label} onClose={close} />}
    </Opener>
  );
}

interface SettingsProps extends EditorProps {
  changes: SettingsRequest;
  isAllowed?: boolean;
  /** After a failed deploy, the changes go with the code that failed, which they are likely meant to mend. */
  retries?: boolean;
  children: ReactNode;
}

export function SettingsDialog({
  fn: { name, status },
  changes,
  retries,
  children,
  ...dialog
}: SettingsProps): ReactNode {
  const isRetry = retries && status === "failed";
  const save = useChange(name, (settings: SettingsRequest) =>
    isRetry
      ? read(functionApi.code.$patch({ ...named(name), json: { files: {}, settings } }))
      : read(functionApi.$patch({ ...named(name), json: settings })),
  );
  const onSuccess = (): void => {
    announce(t("Saved"));
    dialog.onClose();
  };
  return (
    <Dialog
      {...dialog}
      action={t("Save")}
      progress={save}
      onSubmit={() => save.mutate(changes, { onSuccess })}
    >
      {children}
      {isRetry && <p className="muted">{t("Saving deploys the code that failed again.")}</p>}
    </Dialog>
  );
}
