import type { ReactNode } from "react";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { PackageRow } from "#web/api/types.ts";
import { Status } from "#web/functions/labels.tsx";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Output } from "#web/ui/output.tsx";
import { Page } from "#web/ui/page.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { created, usedBy } from "./columns.tsx";

const columns: Column<PackageRow>[] = [
  { title: t("Name"), cell: ({ name }) => <span className="name">{name}</span> },
  { title: t("Status"), cell: (row) => <Build {...row} /> },
  {
    title: t("Environment"),
    cell: ({ environment }) => <div className="lines environment">{environment}</div>,
  },
  usedBy((fn, row) => fn.package === row.name || fn.name === row.function),
  created,
];

function Build({ name, build_status, buildError }: PackageRow): ReactNode {
  if (["pending", "running"].includes(build_status)) return <Status status="building" />;
  if (!buildError) return <Badge tone="good">{t("Built")}</Badge>;
  return (
    <div>
      <Status status="failed" />
      <details>
        <summary>{t("Build log")}</summary>
        <Output label={t("Build log of {name}", { name })} text={inLocale(buildError)} />
      </details>
    </div>
  );
}

export function PackagesPage(): ReactNode {
  return (
    <Page title={t("Packages")} summary={t("Your code, as it was built. Each kept version has a package.")}>
      <Loaded query={usePolled(api.packages, {})}>
        {(rows) => (
          <Table
            label={t("Packages")}
            columns={columns}
            rows={rows}
            keyOf={({ name }) => name}
            empty={t("There are none yet. The first comes with your first function.")}
          />
        )}
      </Loaded>
    </Page>
  );
}
