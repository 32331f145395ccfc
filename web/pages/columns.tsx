import type { ReactNode } from "react";
import { useFunctions } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { t } from "#web/i18n/index.ts";
import { Moment } from "#web/ui/clock.tsx";
import type { Column } from "#web/ui/table.tsx";

/** A longer list of functions is folded. */
const MOST_SHOWN = 3;

export const created: Column<{ created_at: string | null }> = {
  title: t("Created"),
  cell: ({ created_at }) => created_at && <Moment time={created_at} />,
};

export function usedBy<Row>(uses: (fn: FunctionView, row: Row) => boolean): Column<Row> {
  return { title: t("Used by"), cell: (row) => <Users where={(fn) => uses(fn, row)} /> };
}

function Users({ where }: { where(fn: FunctionView): boolean }): ReactNode {
  const users = useFunctions().data?.filter(where) ?? [];
  if (users.length === 0) return <span className="muted">—</span>;
  const links = (
    <span className="links">
      {users.map(({ name }) => (
        <FunctionLink key={name} name={name} />
      ))}
    </span>
  );
  return (
    <div className="users">
      {users.length > MOST_SHOWN ? (
        <details>
          <summary>{t("Functions: {count}", { count: users.length })}</summary>
          {links}
        </details>
      ) : (
        links
      )}
    </div>
  );
}
