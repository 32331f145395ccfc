// The dialogs for a function's own route and schedule.
import type { ReactNode } from "react";
import type { FunctionDetail, SettingsRequest } from "#web/api/types.ts";
import { type EditorProps, SettingsDialog } from "#web/functions/settings/editing.tsx";
import { METHODS } from "#web/functions/test-panel/call.ts";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Checkbox, TextField } from "#web/ui/form.tsx";
import { CronField } from "./cron-field.tsx";
import { ofType, type TriggerOf, useTriggersOf } from "./queries.ts";

const ANY_METHOD = "*";
const USUAL_METHODS = ["GET", "POST"];

/** All that a route can list. */
const routeMethods = [...METHODS, "CONNECT", "TRACE"] as const;

type Route = Pick<TriggerOf<"route">, "path" | "methods">;

/** What is ticked at first: a path that gains `/*` is offered every method, unless it had unusual ones. */
function methodsFor(path: string, own: Route | undefined): string[] {
  const isUsual = !own?.path.endsWith("/*") && own?.methods.toSorted().join() === USUAL_METHODS.join();
  if (own && !isUsual) return own.methods;
  return path.endsWith("/*") ? [ANY_METHOD] : USUAL_METHODS;
}

/** The function's view shows another trigger where it has none of its own, so these dialogs read the list. */
function useOwn(fn: FunctionDetail): { route?: Route; cron?: string } {
  const all = useTriggersOf(fn.name).data ?? [];
  return {
    route: ofType(all, "route").find(({ kind }) => kind === "route" || kind === "service"),
    cron: ofType(all, "schedule").find(({ kind }) => kind === "schedule")?.cron,
  };
}

export function RouteDialog(props: EditorProps): ReactNode {
  const own = useOwn(props.fn).route;
  const form = useFormDraft<{ route: string; ticked?: string[] }>(props.draftKey, { route: own?.path ?? "" });
  const path = form.values.route.trim();
  const chosen = form.values.ticked ?? methodsFor(path, own);
  const tick = (ticked: string[]): void => form.set({ ticked });
  const takesAll = chosen.includes(ANY_METHOD);
  const methods: SettingsRequest["methods"] = takesAll
    ? [ANY_METHOD]
    : routeMethods.filter((method) => chosen.includes(method));
  const wanted = path ? { route: path, methods } : { route: null };
  return (
    <SettingsDialog
      {...props}
      changes={Object.keys(form.changed).length > 0 ? wanted : {}}
      isAllowed={!path || methods.length > 0}
    >
      <TextField
        label={t("Path")}
        className="mono"
        hint={t(
          "Such as /orders, /orders/{example}, or /shop/* for all paths below /shop. Leave empty for no route.",
          { example: "{id}" },
        )}
        value={form.values.route}
        onChange={(route) => form.set({ route })}
      />
      <fieldset>
        <legend>{t("Methods")}</legend>
        <div className="row wrap">
          <Checkbox
            label={t("* (every method)")}
            checked={takesAll}
            onChange={(isOn) => tick(isOn ? [ANY_METHOD] : USUAL_METHODS)}
          />
          {!takesAll &&
            METHODS.map((method) => (
              <Checkbox
                key={method}
                label={method}
                checked={chosen.includes(method)}
                onChange={(isOn) =>
                  tick(isOn ? [...chosen, method] : chosen.filter((each) => each !== method))
                }
              />
            ))}
        </div>
      </fieldset>
    </SettingsDialog>
  );
}

export function ScheduleDialog(props: EditorProps): ReactNode {
  const { values, changed, set } = useFormDraft(props.draftKey, { cron: useOwn(props.fn).cron ?? "" });
  return (
    <SettingsDialog {...props} changes={"cron" in changed ? { schedule: values.cron.trim() || null } : {}}>
      <CronField value={values.cron} onChange={(cron) => set({ cron })} />
    </SettingsDialog>
  );
}
