import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "#web/api/client.ts";
import { useFunctions, usePolled } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { Sparkline } from "#web/charts/sparkline.tsx";
import { t } from "#web/i18n/index.ts";
import { Address } from "#web/ui/address.tsx";
import { Countdown } from "#web/ui/clock.tsx";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Meter } from "#web/ui/stat.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { FunctionLink, Language, Status, Traits } from "./labels.tsx";
import { templateOf, templates } from "./templates.ts";

const NO_CALLS: number[] = Array(24).fill(0);

export function ListPage(): ReactNode {
  const query = useFunctions();
  return (
    <Page
      title={t("Functions")}
      summary={t("Code that runs when it is called, each at its own URL.")}
      actions={Boolean(query.data?.length) && <CreateLink />}
    >
      <Loaded query={query}>
        {(functions) => (functions.length > 0 ? <List functions={functions} /> : <Welcome />)}
      </Loaded>
    </Page>
  );
}

function CreateLink(): ReactNode {
  return (
    <a className="button primary" href="#/new">
      <Plus />
      {t("Create function")}
    </a>
  );
}

function List({ functions }: { functions: FunctionView[] }): ReactNode {
  const [search, setSearch] = useState("");
  const [language, setLanguage] = useState("");
  const calls = new Map(Object.entries(usePolled(api.activity, {}).data?.calls ?? {}));
  const limit = usePolled(api.usage, { query: {} }).data?.max_functions;
  const columns: Column<FunctionView>[] = [
    {
      title: t("Name"),
      cell: (fn) => (
        <span className="row wrap">
          <FunctionLink name={fn.name} />
          <Traits fn={fn} />
        </span>
      ),
    },
    { title: t("Status"), cell: (fn) => <Status status={fn.status} /> },
    { title: t("Language"), cell: (fn) => <Language name={fn.language} /> },
    { title: "URL", cell: (fn) => <Address url={fn.url}>{fn.route}</Address> },
    { title: t("Calls in 24 hours"), cell: (fn) => <Sparkline values={calls.get(fn.name) ?? NO_CALLS} /> },
    { title: t("Expires in"), cell: (fn) => fn.expires_at && <Countdown until={fn.expires_at} /> },
  ];
  const shown = functions.filter((fn) => matches(fn, search) && (!language || fn.language === language));
  return (
    <>
      <div className="row wrap">
        <Search label={t("Search functions")} value={search} onChange={setSearch} />
        <select
          aria-label={t("Language")}
          value={language}
          onChange={(event) => setLanguage(event.target.value)}
        >
          <option value="">{t("All languages")}</option>
          {templates.map(({ language, title }) => (
            <option key={language} value={language}>
              {title}
            </option>
          ))}
        </select>
        {limit !== undefined && (
          <span className="quota">
            {t("{used} of {limit} functions", { used: functions.length, limit })}
            <Meter label={t("Quota in use")} value={functions.length} max={limit} />
          </span>
        )}
      </div>
      <Table
        label={t("Functions")}
        columns={columns}
        rows={shown}
        keyOf={(fn) => fn.name}
        empty={t("No function matches.")}
      />
    </>
  );
}

function matches({ name, route, language }: FunctionView, search: string): boolean {
  return [name, route, language, templateOf(language)?.title].some((text) =>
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
        {templates.map(({ language }) => (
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
