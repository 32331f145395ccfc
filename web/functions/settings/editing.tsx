import { type LucideIcon, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionDetail, FunctionView, SettingsRequest } from "#web/api/types.ts";
import { useRetry } from "#web/functions/code/use-deploy.ts";
import { useFunctionState } from "#web/functions/state.ts";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { useSave } from "#web/shell/form-draft.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { Dialog } from "#web/ui/dialog.tsx";
import { Checkbox } from "#web/ui/form.tsx";
import { withPendingSettings } from "./pending.ts";

export interface EditorProps {
  fn: FunctionDetail;
  /** The label of the button that opened it. */
  title: string;
  draftKey: string;
  /** Saves the changes, together with any failed code that is to be tried again. */
  send(changes: SettingsRequest): Promise<FunctionView>;
  /** Whether saving deploys code too, and so has work to do even with no change. */
  retries: boolean;
  retryChoice: ReactNode;
  onClose(): void;
}

interface EditProps {
  fn: FunctionDetail;
  label: string;
  icon?: LucideIcon;
  /** The tab that it is on, a space, and a name. */
  draft: string;
  /** Whether these settings may be what failed code lacks. Trying that code again is then ticked at first. */
  mayMendCode?: boolean;
  dialog(props: EditorProps): ReactNode;
}

/** A button that opens a dialog, for a function whose settings are the console's to change. */
export function Edit({
  fn,
  label,
  icon = Pencil,
  draft,
  mayMendCode = false,
  dialog: Editor,
}: EditProps): ReactNode {
  const draftKey = `/functions/${fn.name}/${draft}`;
  const [typed] = useDraft(draftKey);
  const { can, whyNot } = useFunctionState();
  const [isOpen, setOpen] = useState(false);
  const [wantsRetry, setWantsRetry] = useState(mayMendCode);
  // While a save is under way the dialog stays as it was, or its new rows would be shown beside their saved selves.
  const [frozen, setFrozen] = useState<FunctionDetail>();
  const offer = useRetry(frozen ?? fn);
  if (fn.read_only || fn.kind === "plain") return null;

  // Where no version serves, a setting can only go with the code that failed.
  const hasChoice = fn.version !== null;
  const retry = wantsRetry || !hasChoice ? offer : undefined;
  const shown = frozen ?? (retry ? withPendingSettings(fn) : fn);
  const send = async (json: SettingsRequest): Promise<FunctionView> => {
    setFrozen(shown);
    const saving = retry?.(json) ?? read(functionApi.$patch({ ...named(fn.name), json }));
    saving.catch(() => setFrozen(undefined));
    return saving;
  };
  const close = (): void => {
    setOpen(false);
    setFrozen(undefined);
  };
  const open = (): void => {
    // Code that fails while the dialog is open is offered, but is not ticked behind the user's back.
    setWantsRetry(mayMendCode && offer !== undefined);
    setOpen(true);
  };
  return (
    <div className="row wrap">
      {typed !== undefined && <Badge tone="warning">{t("Not saved")}</Badge>}
      <Button
        icon={icon}
        aria-label={label}
        disabled={!can.configure}
        title={whyNot.configure}
        onClick={open}
      >
        <span className="edit-label">{label}</span>
      </Button>
      {isOpen && (
        <Editor
          fn={shown}
          title={label}
          draftKey={draftKey}
          send={send}
          retries={retry !== undefined}
          retryChoice={
            offer && <RetryChoice hasChoice={hasChoice} value={wantsRetry} onChange={setWantsRetry} />
          }
          onClose={close}
        />
      )}
    </div>
  );
}

function RetryChoice({
  hasChoice,
  value,
  onChange,
}: {
  hasChoice: boolean;
  value: boolean;
  onChange(isOn: boolean): void;
}): ReactNode {
  if (!hasChoice) return <p className="retry">{t("Saving deploys the code that is in the editor.")}</p>;
  return (
    <div className="retry field">
      <Checkbox
        label={t("Try again: deploy the code that is in the editor, with this change")}
        checked={value}
        onChange={onChange}
      />
      <small>
        {value
          ? t(
              "The change takes effect once that code is deployed. Until then, the version that serves stays as it is.",
            )
          : t("The change goes to the version that serves, and the code that failed is kept.")}
      </small>
    </div>
  );
}

interface SettingsProps extends EditorProps {
  /** Only what was changed. A field that is undefined is not sent. */
  changes: SettingsRequest;
  isAllowed?: boolean;
  children: ReactNode;
}

export function SettingsDialog({
  fn,
  draftKey,
  send,
  retries,
  retryChoice,
  changes,
  isAllowed = true,
  children,
  ...dialog
}: SettingsProps): ReactNode {
  const { whyNot } = useFunctionState();
  const save = useSave([draftKey], () => send(changes), {
    announce: ({ status }) => (status === "building" ? undefined : t("Saved")),
    onDone: dialog.onClose,
  });
  const hasChanges = Object.values(changes).some((value) => value !== undefined);
  const closeUnchanged = (): void => {
    save.discard();
    dialog.onClose();
  };
  // The function may have gone, or begun a build, since the dialog was opened.
  const obstacle = save.isPending ? undefined : whyNot.configure;
  return (
    <Dialog
      {...dialog}
      action={t("Save")}
      isAllowed={isAllowed && !obstacle}
      progress={save}
      onSubmit={hasChanges || retries ? save.run : closeUnchanged}
      onCancel={save.discard}
    >
      {children}
      {retryChoice}
      {obstacle && (
        <p className="cause" role="alert">
          {obstacle}
        </p>
      )}
    </Dialog>
  );
}
