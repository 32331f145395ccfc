import { CopyPlus, Download, Trash2, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { useFunctionState } from "#web/functions/state.ts";
import { t } from "#web/i18n/index.ts";
import { Opener } from "#web/ui/dialog.tsx";
import { Clone } from "./clone.tsx";
import { Delete } from "./delete.tsx";
import { Export } from "./export.tsx";
import { RollBack } from "./roll-back.tsx";

export function Actions({ fn }: { fn: FunctionDetail }): ReactNode {
  const { can, whyNot } = useFunctionState();
  const { name, rollback_version: version } = fn;
  const whyNoRollback = whyNot.moveTraffic ?? (version ? undefined : t("There is no earlier version."));
  return (
    <>
      <Opener label={t("Roll back")} icon={Undo2} disabled={Boolean(whyNoRollback)} title={whyNoRollback}>
        {(close) => <RollBack fn={fn} version={version ?? fn.version ?? 1} onClose={close} />}
      </Opener>
      <Opener label={t("Clone")} icon={CopyPlus} disabled={!can.clone} title={whyNot.clone}>
        {(close) => <Clone fn={fn} onClose={close} />}
      </Opener>
      <Opener label={t("Export to Terraform")} icon={Download} disabled={!can.export} title={whyNot.export}>
        {(close) => <Export name={name} onClose={close} />}
      </Opener>
      <Opener label={t("Delete")} icon={Trash2} disabled={!can.remove} title={whyNot.remove}>
        {(close) => <Delete name={name} onClose={close} />}
      </Opener>
    </>
  );
}
