// What is said above a function's tabs.
import type { ReactNode } from "react";
import { useMayChange } from "#web/account/rights.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Notice } from "#web/ui/notice.tsx";
import { NextSteps } from "./create/next-steps.tsx";
import { Progress } from "./progress.tsx";
import { type Phase, useFunctionState } from "./state.ts";
import { isUndone, RunningRollout, UndoneRollout } from "./versions/rollout.tsx";
import { Waiting } from "./waiting.tsx";
import { Warnings } from "./warnings.tsx";

export function Notices({ fn }: { fn: FunctionDetail }): ReactNode {
  const { phase, isCurrent } = useFunctionState();
  const rolledOut = fn.rollout_status?.version;
  // A build may have ended since the server last answered, but one that failed has failed.
  const showsProgress = phase === "building" || (fn.status === "failed" && !isUndone(fn) && !fn.read_only);
  return (
    <>
      {phase === "suspended" && <Suspended />}
      <ReadOnlyKey />
      <Ownership fn={fn} />
      {phase === "no_code" && <Notice tone="warning" title={t("No code has been uploaded for it yet")} />}
      {isCurrent && fn.switched_off && <SwitchedOff fn={fn} />}
      {rolledOut && phase === "rolling_out" && <RunningRollout fn={fn} version={rolledOut} />}
      {rolledOut && isCurrent && isUndone(fn) && <UndoneRollout fn={fn} version={rolledOut} />}
      {showsProgress && <Progress fn={fn} />}
      <Warnings fn={fn} />
      <NextSteps fn={fn} />
      <Waiting fn={fn} />
    </>
  );
}

/** `phase` is missing if the function was not there when the page opened. */
export function Gone({ phase }: { phase?: Phase }): ReactNode {
  const titles: Partial<Record<Phase, string>> = {
    gone: t("This function has been deleted"),
    expired: t("This function has expired, and is deleted"),
  };
  return (
    <Notice tone="warning" title={(phase && titles[phase]) ?? t("There is no function of this name")}>
      {!phase && <p>{t("It may have been deleted, or have expired.")}</p>}
      <a href="#/functions">{t("Back to the functions")}</a>
    </Notice>
  );
}

export function Suspended(): ReactNode {
  return (
    <Notice tone="danger" title={t("This account is suspended")}>
      <p>
        {t(
          "Its functions take no calls, and nothing can be changed. Ask the service's administrator to resume it.",
        )}
      </p>
    </Notice>
  );
}

export function ReadOnlyKey(): ReactNode {
  return (
    !useMayChange() && (
      <Notice tone="info" title={t("Your key cannot change anything")}>
        <p>{t("Sign in with your token, or with a key that has the scope deploy.")}</p>
      </Notice>
    )
  );
}

function SwitchedOff({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Notice tone="warning" title={t("It is switched off, and takes no calls")}>
      <p>{t("Its replicas were set to 0 through the sless API. Allow it an instance to switch it on.")}</p>
      <a href={`#/functions/${fn.name}/settings`}>{t("Allow more instances")}</a>
    </Notice>
  );
}

function Ownership({ fn }: { fn: FunctionDetail }): ReactNode {
  if (fn.read_only)
    return (
      <Notice tone="info" title={t("This is the code of a job")}>
        <p>{t("It is read-only here. Change it through the sless API or the sless provider.")}</p>
        <a href={`#/jobs/${fn.name}`}>{t("The job's runs and results")}</a>
      </Notice>
    );
  if (fn.managed_by === "operator")
    return (
      <Notice tone="info" title={t("Managed through the sless API")}>
        <p>{t("If Terraform manages it, the next apply undoes any change that is made here.")}</p>
      </Notice>
    );
  if (fn.managed_by === "terraform")
    return (
      <Notice tone="info" title={t("Managed by Terraform")}>
        <p>{t("The next apply undoes any change that is made here.")}</p>
      </Notice>
    );
  if (fn.kind === "plain")
    return (
      <Notice tone="info" title={t("A plain Fission function")}>
        <p>
          {t(
            "Its code is edited in place, with no rollback. Change its settings with the tool that made it.",
          )}
        </p>
      </Notice>
    );
  return null;
}
