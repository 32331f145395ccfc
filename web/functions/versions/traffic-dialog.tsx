import type { ReactNode } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import type { FunctionView, VersionRow } from "#web/api/types.ts";
import { formatDateTime, formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { useSave } from "#web/shell/form-draft.ts";
import { Dialog } from "#web/ui/dialog.tsx";

const MOST_SERVING = 4;

interface Props {
  fn: FunctionView;
  versions: VersionRow[];
  onClose(): void;
}

export function TrafficDialog({ fn, versions, onClose }: Props): ReactNode {
  const key = `/functions/${fn.name}/versions traffic`;
  const [draft, setDraft] = useDraft<Record<string, string>>(key);
  // A draft has every share, since a rollout's own may move meanwhile.
  const typed = Object.fromEntries(
    versions.map(({ version }) => [version, String((draft ?? fn.traffic)[version] ?? "")]),
  );
  const weights = Object.fromEntries(
    Object.entries(typed).flatMap(([version, text]) => (Number(text) ? [[version, Number(text)]] : [])),
  );
  const flaw = flawOf(Object.values(weights));
  const save = useSave(
    [key],
    () => read(functionApi.traffic.$put({ ...named(fn.name), json: { weights } })),
    {
      announce: t("The traffic is set"),
      onDone: onClose,
    },
  );
  return (
    <Dialog
      title={t("Set traffic")}
      action={t("Save")}
      isAllowed={!flaw}
      progress={save}
      onSubmit={() => save.run()}
      onCancel={save.discard}
      onClose={onClose}
    >
      <p>
        {t(
          "Each call goes to one of the versions, by these shares. A new version or a rollback ends the split.",
        )}{" "}
        {fn.rollout_status?.state === "running" && (
          <strong>{t("Saving ends the rollout that is under way.")}</strong>
        )}
      </p>
      <ul className="shares">
        {versions.map(({ version, created_at }) => (
          <li key={version}>
            <span>{t("Version {number}", { number: version })}</span>
            <span className="muted">
              {t("Now: {share}", { share: formatShare(fn.traffic[version] ?? 0, 100) })}
            </span>
            <input
              type="number"
              aria-label={t("Share of version {number}, in percent", { number: version })}
              min={0}
              max={100}
              placeholder="0"
              value={typed[version]}
              onChange={(event) => setDraft({ ...typed, [version]: event.target.value })}
            />
            %<small>{created_at && formatDateTime(created_at)}</small>
          </li>
        ))}
      </ul>
      <p role="status" className={flaw ? "cause" : "muted"}>
        {flaw ?? t("The shares add up to 100%.")}
      </p>
    </Dialog>
  );
}

function flawOf(shares: number[]): string | undefined {
  const total = shares.reduce((sum, share) => sum + share, 0);
  if (shares.some((share) => !Number.isInteger(share) || share < 0))
    return t("A share must be a whole number from 0 to 100.");
  if (total !== 100)
    return t("The shares add up to {total}, and must be 100%.", { total: formatShare(total, 100) });
  return shares.length > MOST_SERVING
    ? t("At most {count} versions can take calls at once.", { count: MOST_SERVING })
    : undefined;
}
