import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { useFunctionState } from "#web/functions/state.ts";
import { t } from "#web/i18n/index.ts";
import { type CodeDraft, isEmpty, type Listing } from "./draft.ts";
import type { Deployer } from "./use-deploy.ts";

interface Props {
  fn: FunctionDetail;
  listing: Listing;
  deployer: Deployer;
  changes: Pick<CodeDraft, "files" | "entrypoint">;
}

/** Says how the code in the editor stands to the code that serves. */
export function StatusBar(props: Props): ReactNode {
  const { entrypoint } = props.changes;
  const { can, whyNot } = useFunctionState();
  const text = undeployedText(props);
  return (
    <div className="status-bar">
      <span role="status" className={text && "unsaved"}>
        {text ?? t("No changes")}
      </span>
      {entrypoint !== undefined && (
        <span className="unsaved breaking">
          {t("Entrypoint: {entrypoint}", { entrypoint: entrypoint || t("Automatic") })}
        </span>
      )}
      {can.deploy && <span className="keys">{t("Ctrl+S deploys. Esc, then Tab, leaves the editor.")}</span>}
      {text && whyNot.deploy && <span>{whyNot.deploy}</span>}
    </div>
  );
}

function undeployedText({ fn, listing, deployer, changes }: Props): string | undefined {
  if (deployer.isQueued) return t("Deploying, and then again with your latest changes…");
  if (deployer.isDeploying) return t("Deploying…");
  if (!isEmpty(changes)) return t("Changes are not deployed");
  if (listing.state === "serving" || fn.status === "ready") return undefined;
  return fn.status === "failed"
    ? t("This code failed, and is not deployed")
    : t("This code is being deployed");
}
