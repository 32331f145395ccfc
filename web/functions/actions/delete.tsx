import { type ReactNode, useEffect, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { functionApi, named } from "#web/api/client.ts";
import { forgetFunction, pausePolling, usePolled } from "#web/api/queries.ts";
import type { Dependent } from "#web/api/types.ts";
import { formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { pageOfDraft, usePagesWithDrafts, useTenantDrafts } from "#web/shell/drafts.ts";
import { currentPath, navigate } from "#web/shell/router.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { TextField } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";

export function Delete({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const dependents = usePolled(functionApi.dependents, named(name));
  const drafts = useTenantDrafts();
  const isOwn = (page: string): boolean => `${page}/`.startsWith(`/functions/${name}/`);
  const hasDrafts = usePagesWithDrafts().some(isOwn);
  const remove = useAction(() => functionApi.$delete(named(name)), {
    // All that this page would read again is gone.
    changesNothing: true,
    announce: t("Deleted {name}", { name }),
    onSuccess() {
      forgetFunction(name);
      drafts.discard((key) => isOwn(pageOfDraft(key)));
    },
    onDone: () => isOwn(currentPath()) && navigate("/functions"),
  });
  // A poll could find the function gone before the answer to this has come.
  useEffect(() => (remove.isPending ? pausePolling() : undefined), [remove.isPending]);
  return (
    <Dialog
      title={t("Delete {name}?", { name })}
      action={t("Delete")}
      tone="danger"
      isAllowed={typed.trim() === name && !dependents.isPending}
      progress={remove}
      onSubmit={() => remove.run()}
      onClose={onClose}
    >
      <p>
        {t(
          "Its code and versions, its own route and schedule, its waiting async calls, its logs and its history go with it. This cannot be undone.",
        )}{" "}
        {hasDrafts && <strong>{t("Your drafts for it are discarded too.")}</strong>}
      </p>
      <Loaded query={dependents}>{({ items }) => items.length > 0 && <Dependents items={items} />}</Loaded>
      <TextField label={t("Type its name to confirm")} placeholder={name} value={typed} onChange={setTyped} />
    </Dialog>
  );
}

const kinds: Record<Dependent["kind"], string> = {
  route: t("Route"),
  schedule: t("Schedule"),
  queue: t("Trigger of the queue"),
  watch: t("Kubernetes watch"),
  canary: t("Canary"),
  domain: t("Domain"),
  job: t("Job"),
  on_failure: t("Function"),
  can_invoke: t("Function"),
};

function Dependents({ items }: { items: Dependent[] }): ReactNode {
  return (
    <Notice tone="warning" title={t("Other things depend on it")}>
      <ul className="dependents">
        {items.map((item, index) => (
          <li key={index}>
            {kinds[item.kind]} <strong>{item.name ?? t("(hidden from your key)")}</strong>
            <span className="detail">{outcomeText(item)}</span>
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function outcomeText({ kind, outcome, weights }: Dependent): string {
  if (outcome === "removed") return t("Will be deleted too.");
  if (weights) {
    const shares = Object.entries(weights).map(([name, weight]) => `${name} ${formatShare(weight, 100)}`);
    return t("Stays, and its calls go to: {shares}.", { shares: shares.join(", ") });
  }
  if (outcome === "rerouted") return t("Stays, and its calls go to its other functions.");
  if (kind === "on_failure") return t("Its failures will be reported to nobody.");
  if (kind === "can_invoke") return t("Its calls to this function will fail.");
  return t("Stays, but will not work until a function has this name again.");
}
