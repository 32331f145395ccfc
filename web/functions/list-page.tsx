import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useMayChange } from "#web/account/rights.ts";
import { api } from "#web/api/client.ts";
import { useFunctions, usePolled } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { Sparkline } from "#web/charts/sparkline.tsx";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Countdown } from "#web/ui/clock.tsx";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Meter } from "#web/ui/stat.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { Language, phases, RouteAddress, Status, Traits } from "./labels.tsx";
import { languageOf, languages } from "./languages.ts";
import { ReadOnlyKey, Suspended } from "./notices.tsx";
import { type Phase, useStateOf } from "./state.ts";

const NO_CALLS: number[] = Array(24).fill(0);

export function ListPage(): ReactNode {
  const query = useFunctions();
  const stateOf = useStateOf();
  const [first] = query.data ?? [];
  const isSuspended = first && stateOf(first).phase === "suspended";
  return (
    <Page
      title={t("Functions")}
      summary={t("Code that runs on a request, a schedule or a message.")}
      actions={first && !isSuspended && <CreateLink />}
    >
      {isSuspended && <Suspended />}
      <ReadOnlyKey />
      <Loaded query={{ data: query.data, error: isSuspended ? null : query.error }}>
        {(functions) =>
          first ? <List rows={functions.map((fn) => ({ fn, phase: stateOf(fn).phase }))} /> : <Welcome />
        }
      </Loaded>
    </Page>
  );
}

function CreateLink(): ReactNode {
  return (
    useMayChange() && (
      <a className="button primary" href="#/new">
        <Plus />
        {t("Create function")}
      </a>
    )
  );
}

interface Row {
  fn: FunctionView;
  phase: Phase;
}

function List({ rows }: { rows: Row[] }): ReactNode {
  const [{ q = "", language, status }] = useFilters();
  const activity = usePolled(api.activity, {}).data;
  const calls = new Map(Object.entries(activity?.calls ?? {}));
  const columns: Column<Row>[] = [
    { title: t("Name"), cell: ({ fn }) => <Name fn={fn} /> },
    { title: t("Status"), cell: (row) => <StatusAndExpiry {...row} /> },
    { title: t("Language"), cell: ({ fn }) => <Language name={fn.language} /> },
    {
      title: "URL",
      cell: ({ fn }) => (fn.read_only ? null : <RouteAddress fn={fn}>{fn.route}</RouteAddress>),
    },
    {
      title: t("Calls in 24 hours"),
      cell: ({ fn }) => activity && <Sparkline values={calls.get(fn.name) ?? NO_CALLS} />,
    },
  ];
  const shown = rows.filter(
    ({ fn, phase }) =>
      matches(fn, q) &&
      (!language || fn.language === language) &&
      // While the server is away, any of them may have the status.
      (!status || phase === status || phase === "unknown"),
  );
  return (
    <div className="stack function-list brief-rows">
      <Filters rows={rows} />
      <Table
        label={t("Functions")}
        columns={columns}
        rows={shown}
        keyOf={({ fn }) => fn.name}
        empty={t("No function matches.")}
      />
    </div>
  );
}

function Filters({ rows }: { rows: Row[] }): ReactNode {
  const [{ q = "", language = "", status = "" }, setFilters] = useFilters();
  const usage = usePolled(api.usage, { query: {} }).data;
  const present = Object.entries(phases).filter(
    ([it]) => it === status || rows.some(({ phase }) => phase === it),
  );
  return (
    <div className="row wrap">
      <Search label={t("Search functions")} value={q} onChange={(q) => setFilters({ q })} />
      <select
        aria-label={t("Language")}
        value={language}
        onChange={(event) => setFilters({ language: event.target.value })}
      >
        <option value="">{t("All languages")}</option>
        {languages.map(({ language, title }) => (
          <option key={language} value={language}>
            {title}
          </option>
        ))}
      </select>
      <select
        aria-label={t("Status")}
        value={status}
        onChange={(event) => setFilters({ status: event.target.value })}
      >
        <option value="">{t("Any status")}</option>
        {present.map(([phase, { text }]) => (
          <option key={phase} value={phase}>
            {text}
          </option>
        ))}
      </select>
      {usage && (
        <span className="quota">
          {t("Quota: {used} of {limit}", { used: rows.length, limit: usage.max_functions })}
          <Meter label={t("Quota in use")} value={rows.length} max={usage.max_functions} />
        </span>
      )}
    </div>
  );
}

function Name({ fn }: { fn: FunctionView }): ReactNode {
  return (
    <span className="row wrap tight">
      <a className="name" href={`#/${fn.read_only ? "jobs" : "functions"}/${fn.name}`}>
        {fn.name}
      </a>
      <Traits fn={fn} />
    </span>
  );
}

function StatusAndExpiry({ fn, phase }: Row): ReactNode {
  return (
    <span>
      <Status status={phase} />
      {fn.expires_at && (
        <small className="detail">
          {t("Expires in")} <Countdown until={fn.expires_at} />
        </small>
      )}
    </span>
  );
}

function matches({ name, route, language }: FunctionView, search: string): boolean {
  return [name, route, language, languageOf(language)?.title].some((text) =>
    text?.toLowerCase().includes(search.trim().toLowerCase()),
  );
}

function Welcome(): ReactNode {
  return (
    <section className="card welcome">
      <img src="icon.svg" alt="" />
      <h2>{t("Deploy your first function")}</h2>
      <p className="muted">{t("Start from a template that works, and have a URL in a few seconds.")}</p>
      <CreateLink />
      <div className="choices">
        {languages.map(({ language }) => (
          <a key={language} href={`#/new/${language}`}>
            <Language name={language} />
          </a>
        ))}
      </div>
      <p className="muted">
        {t("Or from a terminal:")} <code>sless deploy ./my-function</code>
      </p>
    </section>
  );
}
