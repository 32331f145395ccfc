import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionDetail, VersionDiff, VersionRow } from "#web/api/types.ts";
import { useDiff, useVersions } from "#web/functions/versions/queries.ts";
import { SettingsDiff } from "#web/functions/versions/settings-diff.tsx";
import { formatDateTime, formatNumber } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { Select } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";

const FILES_SHOWN = 3;

interface Props {
  fn: FunctionDetail;
  /** The one that is offered first. */
  version: number;
  onClose(): void;
}

/** It sends the number that it shows, so that version serves whatever else has happened meanwhile. */
export function RollBack({ fn: latest, version: offered, onClose }: Props): ReactNode {
  const [version, setVersion] = useState(offered);
  const [asSent, setAsSent] = useState(latest);
  const rollBack = useAction(
    () => read(functionApi.rollback.$post({ ...named(latest.name), json: { version } })),
    {
      announce: (fn) => t("Rolled back: version {number} serves", { number: fn.version ?? version }),
      onDone: onClose,
    },
  );
  // The outcome reaches the page a moment before the dialog closes.
  const fn = rollBack.isPending ? asSent : latest;
  const versions = useVersions(fn).data ?? [];
  const diff = useDiff(fn, { from: fn.version ?? version, to: version });
  const numbers = [version, ...versions.map(({ version }) => version)];
  return (
    <Dialog
      title={t("Roll back {name}?", { name: fn.name })}
      action={t("Roll back")}
      isAllowed={!diff.isPending}
      progress={rollBack}
      onSubmit={() => {
        if (!rollBack.isPending) setAsSent(latest);
        void rollBack.run();
      }}
      onClose={onClose}
    >
      <Select
        label={t("Version to serve")}
        options={Object.fromEntries(numbers.map((number) => [number, optionText(number, versions)]))}
        value={`${version}`}
        onChange={(number) => rollBack.isPending || setVersion(Number(number))}
      />
      <p>
        <strong>{outcomeText(fn, version)}</strong> {notesOf(fn, version, versions).join(" ")}
      </p>
      {version !== fn.version && <Loaded query={diff}>{(diff) => <Changes {...diff} />}</Loaded>}
      <p className="muted">{t("The route, access, schedule, instances and lifetime stay as they are.")}</p>
    </Dialog>
  );
}

function optionText(number: number, versions: VersionRow[]): string {
  const time = versions.find(({ version }) => version === number)?.created_at;
  return [t("Version {number}", { number }), ...(time ? [formatDateTime(time)] : [])].join(" · ");
}

function outcomeText({ version: live, traffic }: FunctionDetail, number: number): string {
  if (traffic[number] === 100)
    return t("Version {number} serves already, and will go on serving.", { number });
  if (live === number || live === null) return t("Version {number} will take all calls.", { number });
  return t("Version {number} will take all calls, in place of version {live}.", { number, live });
}

function notesOf(fn: FunctionDetail, number: number, versions: VersionRow[]): string[] {
  const notes = [
    fn.status === "failed" && fn.version === number && t("The deploy that failed never replaced it."),
    fn.failed_deploy?.has_code && t("The code that failed is kept, on the Code tab."),
    fn.rollout_status?.state === "running" && t("This ends the rollout that is under way."),
    fn.rollout_status?.state !== "running" &&
      Object.values(fn.traffic).some((share) => share > 0 && share < 100) &&
      t("This ends the split of calls between versions."),
    versions.find(({ version }) => version === number)?.lacks_token &&
      t(
        "This version is older than the function's token, so it cannot call other functions or publish to queues.",
      ),
  ];
  return notes.filter((note) => typeof note === "string");
}

function Changes({ files, settings }: VersionDiff): ReactNode {
  const paths = files.slice(0, FILES_SHOWN).map(({ path }) => path);
  return (
    <SettingsDiff changes={settings}>
      <div>
        <dt>{t("Code")}</dt>
        <dd>
          {files.length > 0
            ? t("Files that differ: {count}", { count: formatNumber(files.length) })
            : t("The code is the same.")}
          <small className="detail">
            {[...paths, ...(files.length > FILES_SHOWN ? ["…"] : [])].join(", ")}
          </small>
        </dd>
      </div>
    </SettingsDiff>
  );
}
