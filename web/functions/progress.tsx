import { RotateCw } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { useChange } from "#web/api/queries.ts";
import type { EditRequest, FunctionDetail } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { announce } from "#web/shell/toast.tsx";
import { Button } from "#web/ui/button.tsx";
import { Elapsed } from "#web/ui/clock.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";

/** How the latest deploy is going, unless it has ended well. */
export function Progress({ fn }: { fn: FunctionDetail }): ReactNode {
  const { status, serving, buildError } = fn;
  const previous = useRef(status);
  useEffect(() => {
    if (previous.current === "building" && status === "ready") announce(t("Deployed"));
    previous.current = status;
  }, [status]);

  if (status === "building") {
    return (
      <Notice
        tone="progress"
        title={fn.build_wait ? t("Waiting for a build slot") : t("Building the new version")}
      >
        {fn.build_wait && (
          <p>{t("Other builds are running. The wait does not count against the timeout.")}</p>
        )}
        <p>
          {serving
            ? t("The previous version serves until this one answers.")
            : t("It answers as soon as the build ends.")}{" "}
          <Elapsed />
        </p>
      </Notice>
    );
  }
  if (!buildError) return null;
  return (
    <Notice tone="danger" title={t("The deploy failed")}>
      {serving && <p>{t("The previous version is still serving.")}</p>}
      <Output label={t("Build log")} text={buildError} />
      {fn.kind === "simple" && !fn.read_only && <Retry fn={fn} />}
    </Notice>
  );
}

/** For a build that failed through no fault of the code, such as a registry that was down. */
function Retry({ fn: { name } }: { fn: FunctionDetail }): ReactNode {
  const json: EditRequest = { files: {} };
  const retry = useChange(name, () => read(functionApi.code.$patch({ ...named(name), json })));
  return (
    <div className="row wrap">
      <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
        {t("Try again")}
      </Button>
      {retry.error && <span className="cause">{retry.error.message}</span>}
    </div>
  );
}
