import { type ReactNode, useState } from "react";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { FunctionDetail, RouteRow, SettingsRequest } from "#web/api/types.ts";
import { METHODS } from "#web/functions/test-panel/call.ts";
import { ANY_METHOD, NextRuns, routeColumns, routeMethods } from "#web/functions/triggers.tsx";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Checkbox, TextField } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { Table } from "#web/ui/table.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";
import { HostsSection } from "./hosts-section.tsx";

export function TriggersTab({ fn }: { fn: FunctionDetail }): ReactNode {
  const leadsHere = (route: RouteRow): boolean =>
    route.function === fn.name || Object.hasOwn(route.function_weights ?? {}, fn.name);
  const { schedule } = fn;
  return (
    <>
      <Section
        title={t("Routes")}
        description={t("The URLs at which it answers.")}
        action={<Edit fn={fn} label={t("Edit route")} draft="triggers route" dialog={RouteDialog} />}
      >
        <Loaded query={usePolled(api.httptriggers, {})}>
          {(routes) => (
            <Table
              label={t("Routes")}
              columns={routeColumns}
              rows={withOwnRoute(fn, routes.filter(leadsHere))}
              keyOf={({ name }) => name}
              empty={t("It has no route. A schedule and the test panel can still call it.")}
            />
          )}
        </Loaded>
      </Section>
      <HostsSection fn={fn} />
      <Section
        title={t("Schedule")}
        description={t("Calls it at set times.")}
        action={<Edit fn={fn} label={t("Edit schedule")} draft="triggers schedule" dialog={ScheduleDialog} />}
      >
        {schedule ? (
          <Facts
            facts={[
              [t("Cron expression"), <code key="cron">{schedule.cron}</code>],
              [t("Time zone"), schedule.time_zone],
              [t("Next runs, in your time"), <NextRuns key="runs" runs={schedule.next_runs} />],
            ]}
          />
        ) : (
          <p className="empty">{t("It has no schedule.")}</p>
        )}
      </Section>
    </>
  );
}

/** A route of the sless API is no HTTPTrigger, so only the function tells of it. */
function withOwnRoute(fn: FunctionDetail, listed: RouteRow[]): RouteRow[] {
  const { name, route, url, methods, httptrigger, created_at } = fn;
  if (!route || !url || listed.some((row) => row.name === httptrigger)) return listed;
  return [
    { name: "", created_at, route, url, methods, is_prefix: false, function: name, function_weights: null },
    ...listed,
  ];
}

const USUAL_METHODS = ["GET", "POST"];

/** What is ticked at first: a path that gains `/*` is offered every method, unless it had unusual ones. */
function methodsFor(path: string, { route, methods }: FunctionDetail): string[] {
  const isUsual = !route?.endsWith("/*") && methods.toSorted().join() === USUAL_METHODS.join();
  if (route && !isUsual) return methods;
  return path.endsWith("/*") ? [ANY_METHOD] : USUAL_METHODS;
}

function RouteDialog(props: EditorProps): ReactNode {
  const { fn } = props;
  const [route, setRoute] = useState(fn.route ?? "");
  const [ticked, setChosen] = useState<string[]>();
  const path = route.trim();
  const chosen = ticked ?? methodsFor(path, fn);
  const takesAll = chosen.includes(ANY_METHOD);
  const methods: SettingsRequest["methods"] = takesAll
    ? [ANY_METHOD]
    : routeMethods.filter((method) => chosen.includes(method));
  return (
    <SettingsDialog
      {...props}
      changes={path ? { route: path, methods } : { route: null }}
      isAllowed={!path || methods.length > 0}
    >
      <TextField
        label={t("Path")}
        className="mono"
        hint={t(
          "Such as /orders, /orders/{example}, or /shop/* for all paths below /shop. Leave empty for no route.",
          { example: "{id}" },
        )}
        value={route}
        onChange={setRoute}
      />
      <fieldset>
        <legend>{t("Methods")}</legend>
        <div className="row wrap">
          <Checkbox
            label={t("* (every method)")}
            checked={takesAll}
            onChange={(isOn) => setChosen(isOn ? [ANY_METHOD] : USUAL_METHODS)}
          />
          {!takesAll &&
            METHODS.map((method) => (
              <Checkbox
                key={method}
                label={method}
                checked={chosen.includes(method)}
                onChange={(isOn) =>
                  setChosen(isOn ? [...chosen, method] : chosen.filter((each) => each !== method))
                }
              />
            ))}
        </div>
      </fieldset>
    </SettingsDialog>
  );
}

const presets = [
  { label: t("Every 5 minutes"), cron: "*/5 * * * *" },
  { label: t("Hourly"), cron: "@hourly" },
  {
    label: t("Daily at 09:00"),
    cron: `CRON_TZ=${Intl.DateTimeFormat().resolvedOptions().timeZone} 0 9 * * *`,
  },
];

function ScheduleDialog(props: EditorProps): ReactNode {
  const [cron, setCron] = useState(props.fn.schedule?.cron ?? "");
  return (
    <SettingsDialog {...props} changes={{ schedule: cron.trim() || null }}>
      <TextField
        label={t("Cron expression")}
        className="mono"
        hint={t(
          "Minute, hour, day, month and weekday, or @every 90s. In UTC, unless it begins with CRON_TZ=. Leave empty for no schedule.",
        )}
        value={cron}
        onChange={setCron}
      />
      <div className="row wrap">
        {presets.map(({ label, cron }) => (
          <Button key={cron} onClick={() => setCron(cron)}>
            {label}
          </Button>
        ))}
      </div>
    </SettingsDialog>
  );
}
