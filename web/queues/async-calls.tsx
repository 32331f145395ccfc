import type { ReactNode } from "react";
import { api } from "#web/api/client.ts";
import { useFunctions, usePolled } from "#web/api/queries.ts";
import type { AsyncCall } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { phases } from "#web/jobs/phase.tsx";
import { hrefOf, useFilters } from "#web/shell/router.ts";
import { Button } from "#web/ui/button.tsx";
import { Moment } from "#web/ui/clock.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { AsyncState, phaseOfState } from "./async-state.tsx";

const PAGE = 50;
const STATES = ["waiting", "running", "succeeded", "failed"] as const;

const columns: Column<AsyncCall>[] = [
  {
    title: t("Accepted"),
    cell: ({ id, accepted_at }) => (
      <div className="lines">
        <a href={hrefOf("/queues", { view: "async", call: id })}>
          <Moment time={accepted_at} precision="medium" />
        </a>
        <small className="mono">{id.slice(0, 8)}</small>
      </div>
    ),
  },
  {
    title: t("Function"),
    cell: (call) => (
      <div className="lines">
        <FunctionLink name={call.function} />
      </div>
    ),
  },
  { title: t("State"), cell: ({ state }) => <AsyncState state={state} /> },
  { title: t("Attempts"), isNumber: true, cell: ({ attempts }) => attempts },
  {
    title: t("Result or cause"),
    cell({ id, state, error, result }) {
      if (error) return <span className="excerpt cause">{inLocale(error)}</span>;
      if (state !== "succeeded" || result === "") return null;
      if (result === null)
        return <a href={hrefOf("/queues", { view: "async", call: id })}>{t("Open the result")}</a>;
      return <span className="excerpt mono">{result}</span>;
    },
  },
];

export function AsyncCalls(): ReactNode {
  const [{ function: name, cursor, ...filters }, setFilters] = useFilters();
  const state = STATES.find((state) => state === filters.state);
  const page = usePolled(api.async, { query: { limit: PAGE, state, function: name, cursor } });
  const names = new Set([...(useFunctions().data ?? []).map((fn) => fn.name), ...(name ? [name] : [])]);
  const filter =
    (field: string) =>
    ({ target }: { target: HTMLSelectElement }) =>
      setFilters({ [field]: target.value, cursor: undefined });
  const turnTo = (cursor: string | undefined): void => setFilters({ cursor }, { push: true });
  const none = t(
    "There are no async calls. Turn on Async in a function's Settings, and its URL answers 202 at once.",
  );
  return (
    <>
      <div className="row wrap list-filters">
        <select aria-label={t("State")} value={state ?? ""} onChange={filter("state")}>
          <option value="">{t("Any state")}</option>
          {STATES.map((state) => (
            <option key={state} value={state}>
              {phases[phaseOfState(state)].text}
            </option>
          ))}
        </select>
        <select aria-label={t("Function")} value={name ?? ""} onChange={filter("function")}>
          <option value="">{t("All functions")}</option>
          {[...names].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <Loaded query={page}>
        {({ items, next }) => (
          <>
            <Table
              label={t("Async calls")}
              columns={columns}
              rows={items}
              keyOf={({ id }) => id}
              empty={state || name || cursor ? t("Nothing matches.") : none}
            />
            <div className="row centred">
              {cursor && <Button onClick={() => turnTo(undefined)}>{t("Latest calls")}</Button>}
              {next && <Button onClick={() => turnTo(next)}>{t("Earlier calls")}</Button>}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
