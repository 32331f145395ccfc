import type { ReactNode } from "react";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { EnvironmentRow } from "#web/api/types.ts";
import { Language } from "#web/functions/labels.tsx";
import { formatMegabytes } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { created, usedBy } from "./columns.tsx";

const columns: Column<EnvironmentRow>[] = [
  { title: t("Name"), cell: ({ name }) => <span className="name">{name}</span> },
  { title: t("Language"), cell: ({ language }) => <Language name={language} /> },
  {
    title: t("Images"),
    cell: ({ image, builder_image }) => (
      <div className="mono breaking images">
        <p>{image}</p>
        <p className="muted">{builder_image}</p>
      </div>
    ),
  },
  { title: t("Memory"), isNumber: true, cell: ({ memory_mb }) => memory_mb && formatMegabytes(memory_mb) },
  usedBy((fn, row) => fn.environment === row.name),
  created,
];

export function EnvironmentsPage(): ReactNode {
  return (
    <Page
      title={t("Environments")}
      summary={t("What functions run in. One is made for each language and memory size that you use.")}
    >
      <Loaded query={usePolled(api.environments, {})}>
        {(rows) => (
          <Table
            label={t("Environments")}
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
