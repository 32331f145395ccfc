import { FileArchive } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { labelOf } from "#web/i18n/field-labels.ts";
import { locale, t } from "#web/i18n/index.ts";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Checkbox, ZipField } from "#web/ui/form.tsx";
import { useSentCode } from "./sent-code.ts";
import { useCodeDraft } from "./use-code.ts";

export function UploadZip({ fn, disabled }: { fn: FunctionDetail; disabled: boolean }): ReactNode {
  return (
    <Opener label={t("Upload a zip")} icon={FileArchive} isIconOnly disabled={disabled}>
      {(close) => <UploadDialog fn={fn} onClose={close} />}
    </Opener>
  );
}

function UploadDialog({ fn, onClose }: { fn: FunctionDetail; onClose(): void }): ReactNode {
  const [draft, setDraft] = useCodeDraft(fn.name);
  const [, setSent] = useSentCode(fn.name);
  const [archive, setArchive] = useState<File>();
  const pending = fn.failed_deploy?.settings.map(({ name }) => labelOf(name, locale)) ?? [];
  const [hasPending, setHasPending] = useState(true);
  const upload = useAction(
    async (file: File) => {
      const body = new FormData();
      body.set("archive", file);
      if (hasPending && pending.length > 0) body.set("with_pending_settings", "true");
      setSent(undefined);
      const view = await read(functionApi.code.$put(named(fn.name), { init: { body } }));
      // This comes before the new files are read, which would otherwise show as a conflict with the draft.
      setDraft(undefined);
      return view;
    },
    { announce: ({ status }) => (status === "ready" ? t("Deployed") : undefined), onDone: onClose },
  );
  return (
    <Dialog
      title={t("Upload a zip")}
      action={t("Upload and deploy")}
      isAllowed={archive !== undefined}
      progress={upload}
      onSubmit={() => archive && upload.run(archive)}
      onClose={onClose}
    >
      <p>
        {draft || fn.failed_deploy?.has_code
          ? t("It replaces all the code, including what is in the editor and is not deployed.")
          : t("It replaces all the code.")}{" "}
        {t("Files such as .env and .git are left out.")}
      </p>
      <ZipField onChange={setArchive} />
      {pending.length > 0 && (
        <Checkbox
          label={t("With the settings of the failed deploy: {names}", { names: pending.join("; ") })}
          checked={hasPending}
          onChange={setHasPending}
        />
      )}
    </Dialog>
  );
}
