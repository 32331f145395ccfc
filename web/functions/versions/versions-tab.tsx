import { GitCompareArrows, Split, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { actorText, doorText } from "#web/account/authors.ts";
import type { FunctionDetail, VersionRow } from "#web/api/types.ts";
import { RollBack } from "#web/functions/actions/roll-back.tsx";
import { useFunctionState } from "#web/functions/state.ts";
import { formatNumber, formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { hrefOf } from "#web/shell/router.ts";
import { Moment } from "#web/ui/clock.tsx";
import { Opener } from "#web/ui/dialog.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Section } from "#web/ui/section.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { baseOf, Comparison } from "./comparison.tsx";
import { useVersions } from "./queries.ts";
import { settingText } from "./settings-diff.tsx";
import { TrafficDialog } from "./traffic-dialog.tsx";

const NAMES_SHOWN = 3;

export function VersionsTab({ fn }: { fn: FunctionDetail }): ReactNode {
  const query = useVersions(fn);
  if (fn.kind === "plain")
    return (
      <p className="card empty">
        {t("A plain Fission function has no versions: its code is edited in place.")}
      </p>
    );
  return (
    <Loaded query={query}>
      {(versions) => (
        <>
          <Versions fn={fn} versions={versions} />
          <Comparison fn={fn} versions={versions} />
        </>
      )}
    </Loaded>
  );
}

interface Props {
  fn: FunctionDetail;
  versions: VersionRow[];
}

function Versions({ fn, versions }: Props): ReactNode {
  const { can, whyNot } = useFunctionState();
  const columns: Column<VersionRow>[] = [
    { title: t("Version"), cell: ({ version }) => <strong>{version}</strong> },
    {
      title: t("Traffic"),
      cell: ({ version }) => (fn.traffic[version] ? <Share percent={fn.traffic[version]} /> : null),
    },
    { title: t("Created"), cell: ({ created_at }) => created_at && <Moment time={created_at} /> },
    {
      title: t("Author"),
      cell: ({ created_by, door }) =>
        (created_by ?? door) && (
          <span className="breaking">
            {created_by && actorText(created_by)}
            <small className="detail">{door && doorText(door)}</small>
          </span>
        ),
    },
    {
      title: t("What changed"),
      cell: (row) => (row.changes || row.version === 1 ? <Changes {...row} /> : null),
    },
    {
      title: t("Actions"),
      isAction: true,
      cell: (row) => <RowActions fn={fn} versions={versions} row={row} />,
    },
  ];
  return (
    <div className="versions">
      <Section
        title={t("Versions")}
        description={t("Each is the code with its variables and settings. Going back to one builds nothing.")}
        action={
          <Opener
            label={t("Set traffic")}
            icon={Split}
            disabled={!can.moveTraffic || versions.length < 2}
            title={whyNot.moveTraffic}
          >
            {(close) => <TrafficDialog fn={fn} versions={versions} onClose={close} />}
          </Opener>
        }
      >
        <Table
          label={t("Versions")}
          columns={columns}
          rows={versions}
          keyOf={({ version }) => `${version}`}
          empty={t("No version has been deployed yet.")}
        />
        {!fn.read_only && <RolloutPolicy fn={fn} />}
      </Section>
    </div>
  );
}

function Share({ percent }: { percent: number }): ReactNode {
  return (
    <span className="share">
      <progress aria-hidden="true" value={percent} max={100} />
      {formatShare(percent, 100)}
    </span>
  );
}

function Changes({ changes }: VersionRow): ReactNode {
  if (!changes) return <span className="muted">{t("The first version")}</span>;
  if (changes.settings.length === 0) return <span className="muted">{t("Deployed again as it was")}</span>;
  const firstOf = (names: string[]): string =>
    [...names.slice(0, NAMES_SHOWN), ...(names.length > NAMES_SHOWN ? ["…"] : [])].join(", ");
  return (
    <span className="breaking">
      {firstOf(changes.settings.map(settingText))}
      <small className="detail">{firstOf(changes.files)}</small>
    </span>
  );
}

function RowActions({ fn, versions, row }: Props & { row: VersionRow }): ReactNode {
  const { can } = useFunctionState();
  const { version: number } = row;
  const base = baseOf(row, versions);
  const compare = t("Compare version {number} with version {base}", { number, base: base ?? "" });
  return (
    <span className="row tight end">
      {base && (
        <a
          className="icon-button"
          aria-label={compare}
          title={compare}
          href={hrefOf(`/functions/${fn.name}/versions`, { from: `${base}`, to: `${number}` })}
        >
          <GitCompareArrows />
        </a>
      )}
      <Opener
        label={t("Give all calls to version {number}", { number })}
        icon={Undo2}
        isIconOnly
        disabled={!can.moveTraffic || fn.traffic[number] === 100}
      >
        {(close) => <RollBack fn={fn} version={number} onClose={close} />}
      </Opener>
    </span>
  );
}

function RolloutPolicy({ fn: { name, rollout, rollout_status: last } }: Pick<Props, "fn">): ReactNode {
  return (
    <div className="section-part muted">
      <p>
        {rollout
          ? t("A new version takes its calls in steps: {steps}.", {
              steps: [...new Set([...rollout.steps, 100])].map((step) => formatShare(step, 100)).join(", "),
            })
          : t("A new version takes all calls at once.")}{" "}
        {last?.state === "succeeded" &&
          t("Version {number} passed its rollout. Failed calls: {errors} of {calls}.", {
            number: last.version,
            errors: formatNumber(last.errors),
            calls: formatNumber(last.calls),
          })}
      </p>
      <a href={`#/functions/${name}/settings`}>{t("Rollout settings")}</a>
    </div>
  );
}
