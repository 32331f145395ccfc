import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionDetail, SettingsRequest } from "#web/api/types.ts";
import { useDraftDiscarder } from "#web/functions/draft-form.ts";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Checkbox } from "#web/ui/form.tsx";

export interface EditorProps {
  fn: FunctionDetail;
  /** The label of the button that opened it. */
  title: string;
  draftKey: string;
  onClose(): void;
}

interface EditProps {
  fn: FunctionDetail;
  label: string;
  /** The tab that it is on, a space, and a name. */
  draft: string;
  dialog(props: EditorProps): ReactNode;
}

/** A button that opens a dialog, for a function whose settings are the console's to change. */
export function Edit({ fn, label, draft, dialog: Editor }: EditProps): ReactNode {
  const draftKey = `/functions/${fn.name}/${draft}`;
  const [typed] = useDraft(draftKey);
  if (fn.read_only || fn.kind === "plain") return null;
  return (
    <div className="row wrap">
      {typed !== undefined && <Badge tone="warning">{t("Not saved")}</Badge>}
      <Opener label={label} icon={Pencil} disabled={fn.status === "building"}>
        {(close) => <Editor fn={fn} title={label} draftKey={draftKey} onClose={close} />}
      </Opener>
    </div>
  );
}

interface SettingsProps extends EditorProps {
  /** Only what was changed. A field that is undefined is not sent. */
  changes: SettingsRequest;
  isAllowed?: boolean;
  /** Whether these settings may be what failed code lacks, so that trying it again is ticked at first. */
  mayMendCode?: boolean;
  children: ReactNode;
}

export function SettingsDialog({
  fn,
  draftKey,
  changes,
  mayMendCode = false,
  children,
  ...dialog
}: SettingsProps): ReactNode {
  const discarder = useDraftDiscarder();
  const canRetry = fn.status === "failed" && fn.version !== null;
  const [wantsRetry, setWantsRetry] = useState(mayMendCode);
  const isRetry = canRetry && wantsRetry;
  const save = useAction(
    async () => {
      const discard = discarder(draftKey);
      const view = await (isRetry
        ? read(functionApi.code.$patch({ ...named(fn.name), json: { files: {}, settings: changes } }))
        : read(functionApi.$patch({ ...named(fn.name), json: changes })));
      discard();
      return view;
    },
    {
      announce: ({ status }) => (status === "building" ? undefined : t("Saved")),
      onDone: dialog.onClose,
    },
  );
  const discard = (): void => discarder(draftKey)();
  const submit = (): void => {
    if (Object.values(changes).some((value) => value !== undefined)) save.run();
    else {
      discard();
      dialog.onClose();
    }
  };
  return (
    <Dialog {...dialog} action={t("Save")} progress={save} onSubmit={submit} onCancel={discard}>
      {children}
      {canRetry && (
        <Checkbox
          label={t("Try the code that failed again, with this change")}
          checked={wantsRetry}
          onChange={setWantsRetry}
        />
      )}
    </Dialog>
  );
}
