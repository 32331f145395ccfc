// A trigger's switch, with what must be known before it is moved.
import { LoaderCircle, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { useAction } from "#web/api/action.ts";
import { read } from "#web/api/client.ts";
import { useFunctions } from "#web/api/queries.ts";
import type { TriggerView } from "#web/api/types.ts";
import { useIsMissing } from "#web/functions/names.tsx";
import { t } from "#web/i18n/index.ts";
import { errorText, inLocale } from "#web/i18n/server-text.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { addressOf, subjectOf, triggerApi } from "./queries.ts";

const withoutSwitch = {
  fission: {
    state: t("Run by Fission"),
    why: t("Fission has no switch for it. To stop it, delete it where it was made."),
  },
  not_run: { state: t("Not run"), why: t("This installation stores it, but does not run it.") },
};

export function Controls({ trigger }: { trigger: TriggerView }): ReactNode {
  const whyNot = useWhyNot("deploy");
  const obstacle = useObstacle(trigger);
  const flip = useAction(
    (enabled: boolean) => read(triggerApi.$patch({ ...addressOf(trigger), json: { enabled } })),
    { announce: ({ enabled }) => (enabled ? t("Switched on") : t("Switched off")) },
  );
  if (trigger.no_switch) {
    const { state, why } = withoutSwitch[trigger.no_switch];
    return (
      <div className="lines trigger-state">
        <Badge>{state}</Badge>
        <small>{why}</small>
      </div>
    );
  }
  const label = `${subjectOf(trigger)} (${trigger.name})`;
  return (
    <div className="lines trigger-state">
      <div className="row spread">
        <button
          type="button"
          className="switch"
          role="switch"
          aria-label={label}
          aria-checked={trigger.enabled}
          aria-busy={flip.isPending}
          disabled={whyNot !== undefined}
          title={whyNot}
          // The second click of a double click would switch it back.
          onClick={({ detail }) => detail < 2 && flip.run(!trigger.enabled)}
        >
          <i />
          <span aria-hidden="true">{trigger.enabled ? t("On") : t("Off")}</span>
          {flip.isPending && <LoaderCircle className="spinning" />}
        </button>
        {trigger.kind === "trigger" && (
          <Opener
            label={t("Remove {name}", { name: trigger.name })}
            icon={Trash2}
            isIconOnly
            disabled={whyNot !== undefined}
          >
            {(close) => <RemoveDialog trigger={trigger} onClose={close} />}
          </Opener>
        )}
      </div>
      {flip.error && (
        <small className="cause" role="alert">
          {errorText(flip.error)}
        </small>
      )}
      {obstacle && <small className="caution">{obstacle}</small>}
      {isUndoneByApply(trigger) && <small>{applyNoteOf(trigger)}</small>}
    </div>
  );
}

/** Why a trigger may not do what its switch says. */
export function useObstacle({ enabled, pending, message, targets }: TriggerView): string | undefined {
  const functions = useFunctions().data;
  const isMissing = useIsMissing();
  if (pending) return t("The change has not taken effect yet.");
  if (!enabled) return undefined;
  if (message) return inLocale(message);
  const names = targets.map((target) => target.function);
  const missing = names.find(isMissing);
  if (missing) return t("There is no function named {name}.", { name: missing });
  const off = functions?.find((fn) => fn.switched_off && names.includes(fn.name));
  return off && t("The function {name} is switched off.", { name: off.name });
}

/** Only a trigger of the sless API has its switch among the fields that Terraform manages. */
function isUndoneByApply({ kind, managed_by }: TriggerView): boolean {
  return kind === "trigger" && managed_by !== "console";
}

function applyNoteOf({ managed_by }: TriggerView): string {
  return managed_by === "terraform"
    ? t("Terraform's next apply undoes a change made here.")
    : t("If Terraform manages it, the next apply undoes a change made here.");
}

function RemoveDialog({ trigger, onClose }: { trigger: TriggerView; onClose(): void }): ReactNode {
  const remove = useAction(() => read(triggerApi.$delete(addressOf(trigger))), {
    announce: t("Removed"),
    onDone: onClose,
  });
  return (
    <Dialog
      title={t("Remove the trigger {name}?", { name: trigger.name })}
      action={t("Remove")}
      tone="danger"
      progress={remove}
      onSubmit={remove.run}
      onClose={onClose}
    >
      <p>
        {trigger.type === "queue"
          ? t("The queue and its messages stay. To pause the trigger instead, switch it off.")
          : t("The function stays. To pause the trigger instead, switch it off.")}
      </p>
      {isUndoneByApply(trigger) && <Notice tone="info" title={applyNoteOf(trigger)} />}
    </Dialog>
  );
}
