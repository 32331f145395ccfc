import { RotateCw, Trash2 } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { actorText, doorText } from "#web/account/authors.ts";
import { useAction } from "#web/api/action.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { labelOf } from "#web/i18n/field-labels.ts";
import { formatDateTime } from "#web/i18n/format.ts";
import { locale, t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Button } from "#web/ui/button.tsx";
import { Elapsed } from "#web/ui/clock.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { useSentCode } from "./code/sent-code.ts";
import { useCodeDraft } from "./code/use-code.ts";
import { useDeploy } from "./code/use-deploy.ts";
import { useFunctionState } from "./state.ts";

const LONGEST_VALUE = 40;

type FailedDeploy = NonNullable<FunctionDetail["failed_deploy"]>;

/** How the latest deploy is going, unless it has ended well. */
export function Progress({ fn }: { fn: FunctionDetail }): ReactNode {
  const { status, serving, buildError, failed_deploy: failed } = fn;
  const { can } = useFunctionState();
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
      <p>
        {serving && fn.version !== null && t("Version {number} serves.", { number: fn.version })}{" "}
        {failed?.has_code && t("The code that failed is kept in the editor, and is not deployed.")}
      </p>
      {failed && <Origin failed={failed} />}
      <div key={buildError} ref={scrollToEnd}>
        <Output label={t("Build log")} text={inLocale(buildError)} />
      </div>
      {failed && <PendingSettings failed={failed} />}
      {fn.kind === "simple" && can.edit && <Remedies fn={fn} />}
    </Notice>
  );
}

/** A build's log has its cause at its end. */
function scrollToEnd(holder: HTMLElement | null): void {
  holder?.firstElementChild?.scrollTo({ top: holder.firstElementChild.scrollHeight });
}

function Origin({
  failed: { created_at, created_by, door, no_traffic },
}: {
  failed: FailedDeploy;
}): ReactNode {
  if (!created_at || !created_by || !door) return null;
  return (
    <p className="muted">
      <time dateTime={created_at}>{formatDateTime(created_at)}</time> · {actorText(created_by)} (
      {doorText(door)})
      {no_traffic && `. ${t("It was sent to take no calls. Deployed from here, it takes them all.")}`}
    </p>
  );
}

function PendingSettings({ failed: { settings } }: { failed: FailedDeploy }): ReactNode {
  if (settings.length === 0) return null;
  return (
    <div className="row wrap tight">
      {t("These settings were not applied either:")}
      {settings.map(({ name, value, removed }) => (
        <code key={name} className="breaking" title={value ?? undefined}>
          {removed
            ? t("{name} is removed", { name: labelOf(name, locale) })
            : `${labelOf(name, locale)}: ${value === null ? "•••" : shortened(value)}`}
        </code>
      ))}
    </div>
  );
}

function shortened(value: string): string {
  return value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE)}…` : value;
}

function Remedies({ fn }: { fn: FunctionDetail }): ReactNode {
  const { deploy, isDeploying, error } = useDeploy(fn.name);
  const failed = fn.failed_deploy;
  const { can, whyNot } = useFunctionState();
  const isBarred = isDeploying || !can.deploy;
  return (
    <>
      <div className="row wrap">
        <Button
          icon={RotateCw}
          busy={isDeploying}
          disabled={!isDeploying && !can.deploy}
          title={whyNot.deploy}
          onClick={() => deploy()}
        >
          {t("Try again")}
        </Button>
        {failed?.has_code && failed.settings.length > 0 && (
          <Button disabled={isBarred} onClick={() => deploy({ with_pending_settings: false })}>
            {t("Try without these settings")}
          </Button>
        )}
        {failed && fn.version !== null && (
          <Opener label={t("Discard the failed deploy")} icon={Trash2} disabled={isBarred}>
            {(close) => <Discard fn={fn} onClose={close} />}
          </Opener>
        )}
      </div>
      <Failure error={error} />
    </>
  );
}

function Discard({ fn, onClose }: { fn: FunctionDetail; onClose(): void }): ReactNode {
  const [draft, setDraft] = useCodeDraft(fn.name);
  const [, setSent] = useSentCode(fn.name);
  // What is discarded is what the page showed when it asked.
  const { current: revision } = useRef(fn.revision ?? undefined);
  const goesToo = draft?.revision === revision && fn.failed_deploy?.has_code;
  const discard = useAction(
    async () => {
      setSent(undefined);
      const view = await read(
        functionApi["failed-deploy"].$delete({ ...named(fn.name), query: { revision } }),
      );
      if (goesToo) setDraft(undefined);
      return view;
    },
    { announce: t("Discarded"), onDone: onClose },
  );
  return (
    <Dialog
      title={t("Discard the failed deploy?")}
      action={t("Discard")}
      tone="danger"
      progress={discard}
      onSubmit={() => discard.run()}
      onClose={onClose}
    >
      <p>
        {fn.failed_deploy?.has_code &&
          t("The code that failed is deleted for good, and the editor goes back to version {number}.", {
            number: fn.version ?? "",
          })}{" "}
        {Boolean(fn.failed_deploy?.settings.length) && t("The settings that failed are dropped.")}{" "}
        {t("What serves does not change.")}
      </p>
      {goesToo && <p>{t("Your later changes in the editor are discarded with it.")}</p>}
    </Dialog>
  );
}
