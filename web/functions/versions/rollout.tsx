import { Check, CircleStop, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionView, RolloutProgress } from "#web/api/types.ts";
import { useFunctionState } from "#web/functions/state.ts";
import { formatNumber, formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { hrefOf } from "#web/shell/router.ts";
import { Countdown } from "#web/ui/clock.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { Facts } from "#web/ui/section.tsx";
import { useRollout } from "./queries.ts";

/** Whether what has failed last is a rollout, as opposed to a build. */
export function isUndone({ rollout_status: rollout, buildError }: FunctionView): boolean {
  return rollout?.state === "undone" && Boolean(buildError?.includes(rollout.message));
}

interface Props {
  fn: FunctionView;
  /** The one that is or was being rolled out. */
  version: number;
}

export function RunningRollout({ fn, version }: Props): ReactNode {
  const { can } = useFunctionState();
  const query = useRollout(fn);
  // Once it has passed its last step, it is too late to keep it from taking all calls.
  const isTakingOver = fn.version === version || (query.data && query.data.step === query.data.steps.length);
  return (
    <Notice tone="progress" title={t("Rolling out version {number}", { number: version })}>
      <Loaded query={query}>
        {(rollout) =>
          rollout && (
            <>
              <Steps rollout={rollout} />
              <StepFacts rollout={rollout} readAt={query.dataUpdatedAt} />
            </>
          )
        }
      </Loaded>
      <div className="row wrap rollout-actions">
        <Opener
          label={t("Stop the rollout")}
          icon={CircleStop}
          disabled={!can.moveTraffic || Boolean(isTakingOver)}
        >
          {(close) => <Stop fn={fn} version={version} onClose={close} />}
        </Opener>
        <Links fn={fn} version={version} />
      </div>
    </Notice>
  );
}

export function UndoneRollout({ fn, version }: Props): ReactNode {
  return (
    <Notice tone="danger" title={t("The rollout of version {number} was undone", { number: version })}>
      {fn.serving && <p>{t("Version {number} takes all calls again.", { number: fn.version ?? "" })}</p>}
      <Loaded query={useRollout(fn)}>
        {(rollout) =>
          rollout && (
            <>
              <Steps rollout={rollout} />
              <Output label={t("Cause")} text={inLocale(rollout.cause ?? "")} />
            </>
          )
        }
      </Loaded>
      <div className="row wrap rollout-actions">
        <Links fn={fn} version={version} />
      </div>
    </Notice>
  );
}

function Steps({ rollout: { steps, step, state } }: { rollout: RolloutProgress }): ReactNode {
  // After its last step a version takes all calls.
  const shares = steps.at(-1) === 100 ? steps : [...steps, 100];
  const current = Math.min(step, shares.length - 1);
  return (
    <ol className="steps" aria-label={t("Share of the calls in each step")}>
      {shares.map((share, index) => (
        <li key={share} aria-current={index === current ? "step" : undefined}>
          {index < current && <Check />}
          {index === current && state === "undone" && <X />}
          {formatShare(share, 100)}
        </li>
      ))}
    </ol>
  );
}

function StepFacts({ rollout, readAt }: { rollout: RolloutProgress; readAt: number }): ReactNode {
  const { in_step, step_left_sec: leftSec, total, steps, step, max_error_percent, min_calls } = rollout;
  if (!in_step || leftSec === null) return <p>{t("It has passed every step, and is taking over.")}</p>;
  const { calls, errors } = in_step;
  const failed = t("{errors} of {calls} ({share})", {
    errors: formatNumber(errors),
    calls: formatNumber(calls),
    share: formatShare(errors, calls),
  });
  const facts: [string, ReactNode][] = [
    [
      t("Failed calls in this step"),
      <span key="failed" className={errors * 100 > calls * max_error_percent ? "cause" : undefined}>
        {calls > 0 ? failed : t("No calls yet")}
      </span>,
    ],
    [t("Allowed failure rate"), formatShare(max_error_percent, 100)],
    [
      step < steps.length - 1 ? t("Next step in") : t("The last step ends in"),
      leftSec > 0 ? (
        <Countdown key="left" until={new Date(readAt + leftSec * 1000).toJSON()} />
      ) : (
        t("Once its calls have ended")
      ),
    ],
  ];
  if (min_calls > 0)
    facts.push([t("Calls, of those needed"), `${formatNumber(total.calls)} / ${formatNumber(min_calls)}`]);
  return <Facts facts={facts} />;
}

function Links({ fn, version }: Props): ReactNode {
  const page = `/functions/${fn.name}`;
  return (
    <>
      <a href={hrefOf(`${page}/versions`, { from: `${fn.version}`, to: `${version}` })}>
        {t("What it changes")}
      </a>
      <a href={hrefOf(`${page}/history`, { version: `${version}`, failed: "true" })}>
        {t("Its failed calls")}
      </a>
      <a href={hrefOf(`${page}/logs`, { version: `${version}` })}>{t("Its logs")}</a>
    </>
  );
}

function Stop({ fn, version, onClose }: Props & { onClose(): void }): ReactNode {
  // The new version may take over while this is open, and must then still be replaced.
  const [live] = useState(fn.version ?? undefined);
  const stop = useAction(
    () => read(functionApi.rollback.$post({ ...named(fn.name), json: { version: live } })),
    {
      announce: t("The rollout is stopped"),
      onDone: onClose,
    },
  );
  return (
    <Dialog
      title={t("Stop the rollout?")}
      action={t("Stop the rollout")}
      progress={stop}
      onSubmit={() => stop.run()}
      onClose={onClose}
    >
      <p>
        {t("Version {live} takes all calls again. Version {number} is kept, and can be given calls later.", {
          live: live ?? "",
          number: version,
        })}
      </p>
    </Dialog>
  );
}
