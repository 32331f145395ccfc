import type { ReactNode } from "react";
import { useAction } from "#web/api/action.ts";
import { functionApi, named } from "#web/api/client.ts";
import { t } from "#web/i18n/index.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { download } from "#web/ui/download.ts";
import { Output } from "#web/ui/output.tsx";

export function Export({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const save = useAction(
    async () => download(`${name}.zip`, await (await functionApi.export.$get(named(name))).blob()),
    { changesNothing: true, onDone: onClose },
  );
  return (
    <Dialog
      title={t("Export to Terraform")}
      action={t("Download")}
      progress={save}
      onSubmit={() => save.run()}
      onClose={onClose}
    >
      <p>
        {t(
          "The zip holds the code, and a configuration that adopts the function without redeploying it. The values of secrets are left out.",
        )}
      </p>
      <Output
        label={t("Commands")}
        text={`unzip ${name}.zip -d ${name} && cd ${name}\nterraform init && terraform apply`}
      />
    </Dialog>
  );
}
